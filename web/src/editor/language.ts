// DuckDB's SQL, as far as colours and completion need it.
import { SQLDialect } from "@codemirror/lang-sql";
import { HighlightStyle } from "@codemirror/language";
import { highlightCode, tagHighlighter, tags } from "@lezer/highlight";
import type { TableName } from "../model.ts";
import { h } from "../ui/dom.ts";

/** Longer SQL is shown without colours outside the editor. */
const maxColouredLength = 20_000;

const keywords = `all analyse analyze and anti any array as asc asof asymmetric at authorization between binary both by
  case cast check collate collation column concurrently constraint create cross cube default deferrable desc describe
  distinct do else end except exclude exists explain false fetch filter following for foreign freeze from full glob group
  grouping having ilike in initially inner intersect interval into is isnull join lambda lateral leading left like limit
  materialized natural not notnull null nulls offset on only or order outer over overlaps partition pivot placing
  positional preceding primary qualify recursive references returning right rollup rows select semi show similar some
  summarize symmetric table tables tablesample then to trailing true try_cast unbounded union unique unpack unpivot using
  values variadic verbose when where window with`.split(/\s+/);
const types = `bigint blob boolean date decimal double float hugeint integer json numeric smallint text time timestamp
  timestamptz tinyint uuid varchar`.split(/\s+/);
export const functions = `abs any_value arg_max arg_min avg ceil coalesce concat contains count date_add date_diff
  date_part date_trunc dense_rank extract floor greatest lag lead least length list lower max median min now nullif
  quantile_cont range rank regexp_extract regexp_matches replace round row_number split_part starts_with stddev
  strftime string_agg strptime substring sum trim unnest upper`.split(/\s+/);

export const dialect = SQLDialect.define({
  keywords: keywords.join(" "),
  types: types.join(" "),
  doubleDollarQuotedStrings: true,
  caseInsensitiveIdentifiers: true,
});

const colours = [
  { tag: [tags.keyword, tags.bool, tags.null], name: "keyword" },
  { tag: tags.typeName, name: "type" },
  { tag: tags.string, name: "string" },
  { tag: tags.special(tags.string), name: "name" },
  { tag: tags.number, name: "number" },
  { tag: tags.comment, name: "comment" },
];
export const editorColours = HighlightStyle.define(colours.map(({ tag, name }) => ({ tag, color: `var(--${name})` })));
const classes = tagHighlighter(colours.map(({ tag, name }) => ({ tag, class: `sql-${name}` })));

/** SQL to read, in the editor's colours. */
export function coloured(sql: string): HTMLElement {
  if (sql.length > maxColouredLength) return h("code", {}, sql);
  const code = h("code");
  const add = (text: string, look: string) => code.append(look ? h("span", { class: look }, text) : text);
  highlightCode(sql, dialect.language.parser.parse(sql), classes, add, () => code.append("\n"));
  return code;
}

export function quoted(name: string): string {
  const isPlain = /^[a-z_]\w*$/i.test(name) && !keywords.includes(name.toLowerCase());
  return isPlain ? name : `"${name.replaceAll('"', '""')}"`;
}

export function fullName({ source, schema, name }: TableName): string {
  return [source, schema, name].filter(Boolean).map(quoted).join(".");
}

/** Where the node's byte position lies in the string. */
export function indexOfByte(sql: string, byte: number): number {
  return new TextDecoder("utf-8", { ignoreBOM: true }).decode(new TextEncoder().encode(sql).subarray(0, byte)).length;
}

// Completes keywords, functions, tables, and the columns of the tables that the SQL names.
import type { Completion, CompletionContext, CompletionResult, CompletionSource } from "@codemirror/autocomplete";
import { ifNotIn } from "@codemirror/autocomplete";
import { keywordCompletionSource } from "@codemirror/lang-sql";
import type { Catalog } from "../catalog/catalog.ts";
import type { TableName } from "../model.ts";
import { dialect, functions, quoted } from "./language.ts";

/** How much SQL around the cursor is searched for tables. */
const reach = 20_000;
const name = String.raw`(?:"(?:[^"]|"")+"|[\p{L}_][\p{L}\p{N}_]*)`;
const tableReference = new RegExp(
  String.raw`(?:\bfrom|\bjoin|,)\s+(${name}(?:\.${name})*)(?=\s+(?:as\s+)?(${name})|)`,
  "giu",
);
const typedName = new RegExp(String.raw`((?:${name}\.)*)("[^"]*|[\p{L}\p{N}_]*)$`, "u");

function split(path: string): string[] {
  const unquoted = (part: string) => (part.startsWith('"') ? part.slice(1, -1).replaceAll('""', '"') : part);
  return (path.match(new RegExp(name, "gu")) ?? []).map((part) => unquoted(part).toLowerCase());
}

const pathOf = (table: TableName) => [table.source, table.schema, table.name].filter(Boolean);
const same = (path: string[], typed: string[]) => path.join("\0").toLowerCase() === typed.join("\0");
const option = (label: string, type: string, detail: string, boost: number): Completion => ({
  label,
  apply: quoted(label),
  type,
  detail,
  boost,
});

async function columnOptions(catalog: Catalog, sql: string, qualifier: string[]): Promise<Completion[]> {
  const tables = new Set<TableName>();
  for (const [, path = "", alias = ""] of sql.matchAll(tableReference)) {
    const parts = split(path);
    if (qualifier.length > 0 && ![split(alias), parts.slice(-1), parts].some((each) => same(each, qualifier))) continue;
    const table = catalog.tables.find((each) => same(pathOf(each), parts) || same([each.name], parts));
    if (table) tables.add(table);
  }
  const columns = await Promise.all([...tables].map((table) => catalog.columns(table).catch(() => [])));
  return columns.flat().map((column) => option(column.name, "column", column.type.toLowerCase(), 2));
}

function tableOptions(catalog: Catalog, qualifier: string[]): Completion[] {
  return catalog.tables.flatMap((table) => {
    const path = pathOf(table);
    const next = path[qualifier.length];
    if (next === undefined || !same(path.slice(0, qualifier.length), qualifier)) return [];
    if (qualifier.length > 0)
      return [option(next, "table", qualifier.length === path.length - 1 ? "table" : "schema", 1)];
    const whole = { ...option(table.name, "table", `in ${table.source}`, 1), apply: path.map(quoted).join(".") };
    return [option(next, "table", "source", 1), whole];
  });
}

async function completeName(catalog: Catalog, context: CompletionContext): Promise<CompletionResult | null> {
  const { state, pos } = context;
  const [whole = "", path = "", word = ""] = typedName.exec(context.matchBefore(/.*/)?.text ?? "") ?? [];
  if (word.startsWith('"') || /^\d/.test(word) || (whole === "" && !context.explicit)) return null;
  const qualifier = split(path);
  const sql = state.sliceDoc(Math.max(0, pos - reach), pos + reach);
  const options = [
    ...(await columnOptions(catalog, sql, qualifier)),
    ...tableOptions(catalog, qualifier),
    ...(path ? [] : functions.map((label) => ({ label, type: "function", detail: "function" }))),
  ];
  return { from: pos - word.length, options, validFor: /^[\p{L}\p{N}_]*$/u };
}

export function completionSources(catalog: Catalog): CompletionSource[] {
  const names = ifNotIn(["String", "LineComment", "BlockComment"], (context) => completeName(catalog, context));
  const keywords = keywordCompletionSource(dialect, true);
  return [names, (context) => (context.matchBefore(/\.\w*/) ? null : keywords(context))];
}

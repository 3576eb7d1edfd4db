// The catalog as a tree: sites, sources, schemas, tables and columns.
import { fullName, quoted } from "../editor/language.ts";
import type { Source, TableName } from "../model.ts";
import type { IconName } from "../ui/icons.ts";
import type { Catalog } from "./catalog.ts";

/** A source with more tables than this starts closed. */
const maxOpenTables = 20;

export interface Branch {
  label: string;
  icon?: IconName;
  note?: string;
  /** Why it cannot be read now. */
  trouble?: string;
  /** What goes into the editor for it. */
  sql?: string;
  table?: TableName;
  open?: boolean;
  children?: Branch[];
  load?: () => Promise<Branch[]>;
}

function tableBranch(catalog: Catalog, table: TableName): Branch {
  const load = async () =>
    (await catalog.columns(table)).map(({ name, type }) => ({
      label: name,
      note: type.toLowerCase(),
      sql: quoted(name),
    }));
  return { label: table.name, icon: "table", sql: fullName(table), table, load };
}

function sourceBranch(catalog: Catalog, source: Source, filter: string): Branch[] {
  const matches = (table: TableName) =>
    [table.source, table.schema, table.name].filter(Boolean).join(".").toLowerCase().includes(filter);
  const tables = source.tables.filter(matches);
  if (filter && tables.length === 0) return [];
  const open = filter !== "" || tables.length <= maxOpenTables;
  const children = [...Map.groupBy(tables, (table) => table.schema)].flatMap(([schema, members]): Branch[] => {
    const branches = members.map((table) => tableBranch(catalog, table));
    return schema ? [{ label: schema, icon: "folder", open, children: branches }] : branches;
  });
  return [{ label: source.name, icon: "source", note: source.kind, trouble: source.error, open, children }];
}

/** `filter`, in lower case, keeps the tables whose full names hold it. */
export function branches(catalog: Catalog, filter: string): Branch[] {
  return catalog.sites.flatMap((site): Branch[] => {
    const children = site.sources.flatMap((source) => sourceBranch(catalog, source, filter));
    if (filter && children.length === 0) return [];
    const trouble = site.up ? undefined : site.reason || "the link is down";
    return [
      { label: site.name, icon: "site", note: site.via === null ? "this node" : "", trouble, open: true, children },
    ];
  });
}

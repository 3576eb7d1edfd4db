import { api } from "../api.ts";
import type { Column, Site, TableName } from "../model.ts";

/** What the user may read. Columns are fetched when something first needs them. */
export class Catalog {
  sites: Site[] = [];
  tables: TableName[] = [];
  private readonly described = new Map<TableName, Promise<Column[]>>();

  async refresh(afresh: boolean): Promise<void> {
    this.sites = await api.sites(afresh);
    this.tables = this.sites.flatMap((site) => site.sources.flatMap((source) => source.tables));
    this.described.clear();
  }

  columns(table: TableName): Promise<Column[]> {
    const columns = this.described.get(table) ?? api.columns(table);
    this.described.set(table, columns);
    columns.catch(() => this.described.delete(table));
    return columns;
  }
}

import { api } from "../api.ts";
import type { Cell } from "../model.ts";
import { report } from "../ui/parts.ts";

const blockRows = 200;
const maxBlocks = 50;
/** The grid shows the start of a value, and fetches the whole when asked. */
const cellBytes = 200;

/** The rows of a kept result that are in view or lately were. The rest stay at the node. */
export class RowCache {
  private readonly blocks = new Map<number, Cell[][]>();
  private isFetching = false;

  constructor(
    private readonly id: string,
    private readonly arrived: () => void,
  ) {}

  get(row: number): Cell[] | undefined {
    return this.blocks.get(Math.floor(row / blockRows))?.[row % blockRows];
  }

  /** Fetches the first block that lacks one of these rows. One request is out at a time, so a fling skips blocks. */
  async want(first: number, end: number): Promise<void> {
    let row = first;
    while (row < end && this.get(row)) ++row;
    if (row >= end || this.isFetching) return;
    const index = Math.floor(row / blockRows);
    const block = this.blocks.get(index) ?? [];
    this.isFetching = true;
    try {
      const rows = await api.rows(this.id, index * blockRows + block.length, blockRows - block.length, cellBytes);
      this.blocks.delete(index);
      this.blocks.set(index, block.concat(rows));
      for (const old of [...this.blocks.keys()].slice(0, -maxBlocks)) this.blocks.delete(old);
      if (rows.length > 0) this.arrived();
    } catch (error) {
      report(error);
    } finally {
      this.isFetching = false;
    }
  }

  async whole(row: number, column: number): Promise<Cell> {
    return (await api.rows(this.id, row, 1, 0))[0]?.[column] ?? null;
  }
}

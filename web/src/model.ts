// What the node's API sends. docs/api.md describes each field.

export interface Problem {
  message: string;
  hint?: string;
  /** The byte of the SQL at fault. */
  position?: number;
}

export interface Session {
  user: string;
  administrator: boolean;
  node: string;
}

export interface Column {
  name: string;
  type: string;
}

export type Cell = string | null;

export interface Result {
  id: string;
  sql: string;
  state: "running" | "finished" | "failed" | "cancelled";
  started: string;
  milliseconds: number;
  rows: number;
  columns?: Column[];
  is_text?: boolean;
  command?: string;
  progress?: { fragments: number; fragments_done: number; bytes_read: number };
  source_bytes?: number;
  plan?: Plan;
  error?: Problem;
}

export interface Fragment {
  id: number;
  node: string | null;
  sources: string[];
  sql: string;
  keys: { from: number; columns: string[]; sent?: number | null }[];
  estimated_rows: number;
  rows?: number;
  bytes?: number;
  milliseconds?: number;
  finished?: boolean;
}

export interface Plan {
  fragments: Fragment[];
  local: { depth: number; fragment?: number; operator?: string; reason?: string }[];
  rows?: number;
  milliseconds?: number;
  replans?: number;
}

export interface Message {
  milliseconds: number;
  performative: string;
  sender: string;
  receiver: string;
  protocol: string;
  dialog: string;
  count: number;
  kqml: string;
}

export interface Conversation {
  messages: Message[];
  state: "recording" | "whole" | "cut";
}

export interface TableName {
  source: string;
  schema: string;
  name: string;
}

export interface Source {
  name: string;
  kind: string;
  tables: TableName[];
  error?: string;
}

export interface Site {
  name: string;
  /** The site through which it is reached; null for this node. */
  via: string | null;
  up: boolean;
  sources: Source[];
  address?: string;
  reason?: string;
  bytes_sent?: number;
  bytes_received?: number;
  round_trip_milliseconds?: number;
}

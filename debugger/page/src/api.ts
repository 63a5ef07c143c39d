// The server's routes: MindInsight's where they serve, and debugger/rest/page_routes.h elsewhere.

/** A number, or the text of one that JSON cannot hold. */
export type Wide = number | "NaN" | "Infinity" | "-Infinity";

export interface RunSummary {
  id: string;
  title: string;
  is_connected: boolean;
  /** Only a dump has them. */
  steps: number | null;
}

export interface Runs {
  open: RunSummary[];
  /** Null without a dump root. */
  dumps: string[] | null;
  open_dumps: Record<string, string>;
}

export interface GraphName {
  rank: number;
  name: string;
}

export interface Parameter {
  name: string;
  value: number;
}

export interface Watchpoint {
  id: number;
  watch_condition: { id: string; params: Parameter[] };
}

export interface Diff {
  step: number;
  rank: number;
  tolerance: number;
  place: string;
  first: { graph: string; node: string } | null;
  has_own: boolean;
}

/** Here `id` tells one subject from the next. */
export interface RunState extends RunSummary {
  cursor: string;
  phase: "pending" | "mismatch" | "waiting" | "sending" | "running";
  step: number;
  node: string;
  graph: string;
  note: string;
  can_recheck: boolean;
  can_time: boolean;
  graphs: GraphName[];
  hits: number;
  watchpoints: Watchpoint[];
  diff: Diff | null;
}

export type NodeKind = "operator" | "input" | "weight" | "constant" | "scope";

export interface Outline {
  nodes: [
    part: string,
    kind: NodeKind,
    type: string,
    parent: number,
    inputs: number[],
    shapes: number[][],
  ][];
  /** The operators, as they run. */
  order: number[];
}

export interface Hit {
  rank: number;
  graph: string;
  node: string;
  slot: number;
  watchpoints: number[];
}

export interface Condition {
  id: string;
  supported_target_type: string;
  parameters: {
    name: string;
    default_value: number | null;
    param_type: "CHECK_PARAM" | "SUPPORT_PARAM";
    required_params: string[] | null;
  }[];
}

export interface Facts {
  type: string;
  shape: number[];
  count: number;
  min: number;
  max: number;
  mean: Wide;
  zeros: number;
  nans: number;
  negative_infinities: number;
  positive_infinities: number;
}

export interface NodeTensor {
  node: number;
  slot: number;
  facts?: Facts;
  problem?: string;
}

export interface NodeDetails {
  attributes: Record<string, string>;
  source: { file_path: string; line_no: number; code_line: string }[];
  tensors: NodeTensor[];
  left_out: number;
}

export interface TensorQuery {
  name: string;
  /** Empty, "previous", or a session. */
  against: string;
  show: "this" | "that" | "difference";
}

export interface TensorSummary {
  facts: Facts;
  /** Absent if only the statistics are known. */
  histogram?: number[];
  first_not_finite?: number;
  difference?: { elements: number; relative: Wide; largest: Wide; largest_at: number };
}

export interface Walk {
  start: number;
  step: number;
  count: number;
}

export interface HeatMap {
  rows: Walk;
  columns: Walk;
  height: number;
  width: number;
  cells: Wide[];
}

export interface Window {
  row: number;
  column: number;
  height: number;
  width: number;
}

export interface Cells {
  row: number;
  column: number;
  lines: string[][];
}

export type Control =
  | { mode: "continue"; level: "step"; steps: number }
  | { mode: "continue"; level: "node"; name?: string; graph_name?: string; rank_id?: number }
  | { mode: "continue"; level: "recheck" }
  | { mode: "reset"; steps: number }
  | { mode: "pause" | "terminate" };

/** The server answered, and said no. */
export class Refusal extends Error {}

export const ONLINE = "0";
export const TOKEN_NEEDED = "token-needed";
const SESSIONS = "v1/mindinsight/debugger/sessions";

export function keepToken(token: string): void {
  // A header can hold nothing else.
  sessionStorage.setItem("token", token.replace(/[^ -~]/g, "?"));
}

/** With a body it is a POST. */
async function send(path: string, body?: object, signal?: AbortSignal): Promise<Response> {
  const token = sessionStorage.getItem("token");
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: token ? { Authorization: `Bearer ${token}` } : {},
    signal,
  });
  if (response.status === 401) dispatchEvent(new Event(TOKEN_NEEDED));
  if (!response.ok) throw new Refusal((await response.json()).error_msg);
  return response;
}

async function call<T>(path: string, body?: object, signal?: AbortSignal): Promise<T> {
  return (await send(path, body, signal)).json();
}

export const listRuns = (): Promise<Runs> => call("page/runs");

export const openDump = (folder: string): Promise<string> =>
  call(SESSIONS, { session_type: "OFFLINE", dump_dir: folder });

export class Session {
  readonly id: string;

  constructor(id: string) {
    this.id = encodeURIComponent(id);
  }

  /** With a cursor, it waits for something to happen. */
  state(after?: string, signal?: AbortSignal): Promise<RunState> {
    const query = after === undefined ? "" : `?${new URLSearchParams({ after })}`;
    return call(`page/${this.id}/state${query}`, undefined, signal);
  }

  hits(): Promise<Hit[]> {
    return call(`page/${this.id}/hits`, {});
  }

  async conditions(): Promise<Condition[]> {
    const groups = await this.#call<{ conditions?: Condition[] }[]>("condition-collections");
    return groups.flatMap((group) => group.conditions ?? []);
  }

  control(control: Control): Promise<unknown> {
    return this.#call("control", control);
  }

  async createWatchpoint(id: string, params: Parameter[]): Promise<number> {
    return (await this.#call<{ id: number }>("create-watchpoint", { condition: { id, params } }))
      .id;
  }

  deleteWatchpoint(id: number): Promise<unknown> {
    return this.#call("delete-watchpoint", { watch_point_id: id });
  }

  close(): Promise<unknown> {
    return this.#call("delete", {});
  }

  #call<T>(route: string, body?: object): Promise<T> {
    return call(`${SESSIONS}/${this.id}/${route}`, body);
  }
}

/** The routes of one graph of a session. */
export class GraphRoutes {
  readonly session: Session;
  readonly graph: GraphName;

  constructor(session: Session, graph: GraphName) {
    this.session = session;
    this.graph = graph;
  }

  outline(): Promise<Outline> {
    return this.#call("outline", {});
  }

  colours(by: string): Promise<[node: number, figure: Wide][]> {
    return this.#call("colours", { by });
  }

  watched(watchpoint: number): Promise<number[]> {
    return this.#call("watched", { watch_point_id: watchpoint });
  }

  watch(watchpoint: number, mode: "add" | "remove" | "only", nodes: number[]): Promise<unknown> {
    return this.#call("watch", { watch_point_id: watchpoint, mode, nodes });
  }

  node(node: number, signal: AbortSignal): Promise<NodeDetails> {
    return this.#call("node", { node }, signal);
  }

  tensor(query: TensorQuery, signal: AbortSignal): Promise<TensorSummary> {
    return this.#call("tensor", query, signal);
  }

  map(query: TensorQuery, slice: string, signal: AbortSignal): Promise<HeatMap> {
    return this.#call("map", { ...query, slice }, signal);
  }

  cells(query: TensorQuery, slice: string, window: Window, signal: AbortSignal): Promise<Cells> {
    return this.#call("cells", { ...query, slice, ...window }, signal);
  }

  async npy(name: string): Promise<Blob> {
    return (await this.#send("file", { name })).blob();
  }

  async #call<T>(route: string, fields: object, signal?: AbortSignal): Promise<T> {
    return (await this.#send(route, fields, signal)).json();
  }

  #send(route: string, fields: object, signal?: AbortSignal): Promise<Response> {
    const body = { rank_id: this.graph.rank, graph_name: this.graph.name, ...fields };
    return send(`page/${this.session.id}/${route}`, body, signal);
  }
}

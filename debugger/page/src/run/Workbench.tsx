// The graph with its side panels, and the tensor view over it.
import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { type Address, go } from "../address.ts";
import type { Diff, GraphRoutes, Hit } from "../api.ts";
import { Button, Choice, Problem } from "../controls.tsx";
import { short } from "../format.ts";
import {
  byError,
  byHits,
  byTime,
  type ColourBy,
  type Colouring,
  spread,
} from "../graph/colours.ts";
import { GraphView } from "../graph/GraphView.tsx";
import { boxesAround, drawn, type Item, isBox, type Tree } from "../graph/tree.ts";
import { type Loaded, useLoaded } from "../hooks.ts";
import { TensorView } from "../tensor/TensorView.tsx";
import { Hits } from "../watch/Hits.tsx";
import { Watchpoints } from "../watch/Watchpoints.tsx";
import type { Run } from "./follow.ts";
import { NodePanel } from "./NodePanel.tsx";

export interface Bench {
  run: Run;
  routes: GraphRoutes;
  tree: Tree;
}

export function showHit(hit: Hit, withTensor: boolean): void {
  const slot = withTensor ? `${hit.slot}` : undefined;
  go({ rank: `${hit.rank}`, graph: hit.graph, node: hit.node, slot });
}

function showFirst({ rank, first }: Diff): void {
  if (first) go({ rank: `${rank}`, graph: first.graph, node: first.node, slot: undefined });
}

/** When the run stops, the selection goes to where it stopped. A shared address keeps its own. */
function useLanding({ run }: Bench, hits: Loaded<Hit[]>, address: Address): void {
  const landed = useRef(address.node === undefined ? "" : run.moment);
  useEffect(() => {
    if (!run.isIdle || hits.loading || landed.current === run.moment) return;
    const { node, graph, diff } = run.state;
    const isFirst = landed.current === "";
    landed.current = run.moment;
    if (isFirst && address.graph !== undefined) return;
    if (node) go({ graph, node, slot: address.slot && "0" });
    else if (hits.value?.[0]) showHit(hits.value[0], false);
    else if (diff && isFirst) showFirst(diff);
  });
}

function useColouring({ run, routes, tree }: Bench, by: ColourBy): Loaded<Colouring | undefined> {
  return useLoaded(async () => {
    if (by === "type" || by === "hits") return undefined;
    const figures = await routes.colours(by);
    const leaves = figures.map(([id, figure]): [Item, number] => [tree.at(id), Number(figure)]);
    return by === "time" ? byTime(leaves) : byError(leaves, run.state.diff?.tolerance ?? 0);
  }, [by, by === "time" && run.moment.split(" ")[1]]);
}

function DiffSummary({ diff }: { diff: Diff }): JSX.Element {
  return (
    <section>
      <h2>Comparison</h2>
      <p class="muted">
        B against A on {diff.place}, with a tolerance of {short(diff.tolerance)}.
      </p>
      {diff.first ? (
        <Button act={() => showFirst(diff)} hint={diff.first.node}>
          Show the first node to diverge
        </Button>
      ) : (
        <p>No node diverges.</p>
      )}
    </section>
  );
}

export function Workbench(props: Bench & { address: Address }): JSX.Element {
  const { address, ...bench } = props;
  const { run, routes, tree } = bench;
  const { state } = run;
  const selected = tree.find(address.node);
  const hits = useLoaded(
    () => run.session.hits(),
    [run.moment, state.phase, state.hits, state.can_recheck],
  );
  useLanding(bench, hits, address);
  const hitCounts = useMemo(() => {
    const own = (hits.value ?? []).filter(
      (hit) => hit.rank === routes.graph.rank && hit.graph === routes.graph.name,
    );
    return spread(
      own.map((hit) => [tree.find(hit.node) ?? tree.root, 1]),
      "sum",
    );
  }, [hits.value, routes, tree]);

  const diff =
    state.diff?.step === state.step && state.diff.rank === routes.graph.rank ? state.diff : null;
  const choices: [ColourBy, string, unknown][] = [
    ["type", "Operator type", true],
    ["hits", "Watchpoint hits", true],
    ["time", "Measured time", state.can_time],
    ["total", "Divergence", diff],
    ["own", "Divergence added by the node", diff?.has_own],
  ];
  const offered = choices
    .filter(([, , isOffered]) => isOffered)
    .map(([by, text]) => [by, text] as const);
  const [chosen, choose] = useState<ColourBy>("total");
  const by = offered.some(([each]) => each === chosen) ? chosen : "type";
  const colouring = useColouring(bench, by);

  const [watched, setWatched] = useState<Map<Item, number>>();
  const current = state.graph === routes.graph.name ? tree.find(state.node) : undefined;
  const marks = {
    selected,
    current: current ? [...boxesAround(current), drawn(current)] : [],
    hits: hitCounts,
    watched,
    colouring: by === "hits" ? byHits(hitCounts) : colouring.loading ? undefined : colouring.value,
  };
  const slot = Number(address.slot);
  const showsTensor = selected && !isBox(selected) && slot in selected.shapes;
  return (
    <main class="workbench">
      <aside class="side" aria-label="Watchpoints and hits">
        {state.diff && <DiffSummary diff={state.diff} />}
        <Watchpoints bench={bench} selected={selected} mark={setWatched} />
        <Hits run={run} hits={hits} selected={address.node} />
      </aside>
      <div class="centre">
        <div inert={showsTensor}>
          <GraphView
            tree={tree}
            marks={marks}
            select={(item) => go({ node: item.name, slot: undefined })}
          >
            <Choice label="Colour by" value={by} options={offered} choose={choose} />
            {colouring.loading && by === "time" && <output class="loading">Measuring…</output>}
            {colouring.error && <Problem>{colouring.error}</Problem>}
          </GraphView>
        </div>
        {showsTensor && (
          <TensorView key={`${selected.id} ${slot}`} bench={bench} item={selected} slot={slot} />
        )}
      </div>
      <NodePanel key={selected?.id} bench={bench} item={selected} name={address.node} />
    </main>
  );
}

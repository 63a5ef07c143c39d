// One tensor, alone or against the previous step or another run.
import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { go } from "../address.ts";
import {
  listRuns,
  type RunSummary,
  Session,
  type TensorQuery,
  type TensorSummary,
} from "../api.ts";
import { Await, Button, Choice } from "../controls.tsx";
import { brief, finite, shapeText, short, whole } from "../format.ts";
import type { Item } from "../graph/tree.ts";
import { useLoaded } from "../hooks.ts";
import type { Bench } from "../run/Workbench.tsx";
import { Histogram } from "./Histogram.tsx";
import { Values } from "./Values.tsx";

function Statistics({ summary: { facts, difference } }: { summary: TensorSummary }): JSX.Element {
  const ifFinite = (text: string): string => (finite(facts) > 0 ? text : "–");
  const rows: [name: string, text: string, isBad?: boolean][] = [
    ["Minimum", ifFinite(short(facts.min))],
    ["Maximum", ifFinite(short(facts.max))],
    ["Mean", ifFinite(short(facts.mean))],
    ["Elements", whole(facts.count)],
    ["NaN", whole(facts.nans), facts.nans > 0],
    ["+∞", whole(facts.positive_infinities), facts.positive_infinities > 0],
    ["−∞", whole(facts.negative_infinities), facts.negative_infinities > 0],
    ["Zeros", whole(facts.zeros)],
  ];
  if (difference) {
    rows.push(
      ["Relative L2 error", short(difference.relative)],
      ["Largest difference", short(difference.largest)],
      ["Elements that differ", whole(difference.elements)],
    );
  }
  return (
    <dl class="statistics">
      {rows.map(([name, text, isBad]) => (
        <div key={name} class={isBad ? "bad" : undefined}>
          <dt>{name}</dt>
          <dd>{text}</dd>
        </div>
      ))}
    </dl>
  );
}

/** A dump can be moved to the same step. A live run must stand there already. */
async function align(other: RunSummary | undefined, step: number): Promise<void> {
  if (!other || other.steps === null) return;
  if (step > other.steps) throw new Error(`${other.title} has no step ${step}`);
  const session = new Session(other.id);
  if ((await session.state()).step !== step) await session.control({ mode: "reset", steps: step });
}

function save(blob: Blob, name: string): void {
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(blob),
    download: name,
  });
  link.click();
  URL.revokeObjectURL(link.href);
}

export function TensorView({
  bench,
  item,
  slot,
}: {
  bench: Bench;
  item: Item;
  slot: number;
}): JSX.Element {
  const { run, routes } = bench;
  const name = `${item.name}:${slot}`;
  const [against, setAgainst] = useState("");
  const [show, setShow] = useState<TensorQuery["show"]>("difference");
  const others =
    useLoaded(listRuns, []).value?.open.filter(
      (each) => each.is_connected && each.id !== run.session.id,
    ) ?? [];
  const loaded = useLoaded(
    async (signal) => {
      const query = { name, against, show };
      await align(
        others.find(({ id }) => id === against),
        run.state.step,
      );
      return { query, summary: await routes.tensor(query, signal) };
    },
    [run.moment, against, show],
  );
  const own = loaded.value?.summary;
  const download = (): void =>
    run.act(async () => save(await routes.npy(name), `${name.replace(/[^\w.-]/g, "_")}.npy`));
  const isPrevious = against === "previous";
  return (
    <section class="tensor" aria-label="Tensor" aria-busy={loaded.loading}>
      <div class="row">
        <Button act={() => go({ slot: undefined })} label="Back to the graph" shortcut="Escape">
          ← Graph
        </Button>
        <h2 class="subject name spacer">{item.shapes.length > 1 ? name : item.name}</h2>
        {own && (
          <span class="mono">
            {own.facts.type} {shapeText(own.facts.shape)}
          </span>
        )}
      </div>
      <div class="row wrap">
        <Choice
          label="Compare with"
          value={against}
          options={[
            ["", "Nothing"],
            ["previous", "The previous step"],
            ...others.map(({ id, title }) => [id, brief(title)] as const),
          ]}
          choose={setAgainst}
        />
        {against && (
          <Choice
            label="Show"
            value={show}
            options={[
              ["difference", "The difference"],
              ["this", isPrevious ? "This step" : "This run"],
              ["that", isPrevious ? "The previous step" : "The other run"],
            ]}
            choose={setShow}
          />
        )}
        <span class="spacer" />
        <Button act={own?.histogram && download} hint="The whole tensor, of this run and step">
          Download .npy
        </Button>
      </div>
      <Await loaded={loaded}>
        {({ query, summary }) => (
          <>
            <div class="overview">
              <Statistics summary={summary} />
              {summary.histogram && <Histogram bins={summary.histogram} facts={summary.facts} />}
            </div>
            {!summary.histogram ? (
              <p class="muted">Only the statistics of this tensor are known.</p>
            ) : summary.facts.count === 0 ? (
              <p class="muted">It has no elements.</p>
            ) : (
              <Values
                key={`${summary.facts.shape}`}
                routes={routes}
                query={query}
                summary={summary}
              />
            )}
          </>
        )}
      </Await>
    </section>
  );
}

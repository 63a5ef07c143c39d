// The selected node: its attributes, and the tensors that go in and out.
import type { JSX } from "preact";
import { go } from "../address.ts";
import type { NodeDetails, NodeTensor } from "../api.ts";
import { Await, Button } from "../controls.tsx";
import { counted, finite, infinities, shapeText, short, whole } from "../format.ts";
import { drawn, type Item, isBox, typesIn } from "../graph/tree.ts";
import { messageOf, useLoaded } from "../hooks.ts";
import type { Bench } from "./Workbench.tsx";

const MOST_CONSUMERS = 20;

const select = (item: Item): void => go({ node: item.name, slot: undefined });

/** It leaves out the scopes that it shares with `from`. */
function NodeLink({ item, from }: { item: Item; from: Item }): JSX.Element {
  const [parts, others] = [item.name.split("/"), from.name.split("/")];
  const text = parts.slice(parts.findIndex((part, i) => part !== others[i])).join("/");
  return (
    <button type="button" class="link name" title={item.name} onClick={() => select(item)}>
      {text}
    </button>
  );
}

function TensorCard(props: {
  tensor: NodeTensor;
  item: Item;
  selected: Item;
  hasRun: boolean;
}): JSX.Element {
  const { item, selected } = props;
  const { facts, slot, problem } = props.tensor;
  const name = item.shapes.length > 1 ? `${item.name}:${slot}` : item.name;
  return (
    <li class="tensor-card">
      {item !== selected && <NodeLink item={item} from={selected} />}
      <div class="row">
        <span class="mono">
          {facts?.type} {shapeText(facts?.shape ?? item.shapes[slot] ?? [])}
        </span>
        {item.shapes.length > 1 && <span class="muted">slot {slot}</span>}
        <span class="spacer" />
        <Button
          act={facts && (() => go({ node: item.name, slot: `${slot}` }))}
          label={`Open tensor ${name}`}
        >
          Open
        </Button>
      </div>
      {facts ? (
        <div class="row muted">
          {facts.nans > 0 && <span class="chip">{whole(facts.nans)} NaN</span>}
          {infinities(facts) > 0 && <span class="chip">{whole(infinities(facts))} ∞</span>}
          {finite(facts) === 1 && short(facts.min)}
          {finite(facts) > 1 &&
            `${short(facts.min)} to ${short(facts.max)}, mean ${short(facts.mean)}`}
        </div>
      ) : (
        <div class="muted">
          {props.hasRun ? messageOf(problem) : "It has values after the first step."}
        </div>
      )}
    </li>
  );
}

/** The server gives an attribute in protobuf's text form, as MindInsight does. */
function attributeText(text: string): string {
  const values = [...text.matchAll(/^\s*(?:int|uint|float|double|str|bool)_vals?: (.*)$/gm)];
  return values.map(([, value]) => value).join(", ") || text.replace(/\s+/g, " ");
}

function Details({
  bench,
  item,
  details,
}: {
  bench: Bench;
  item: Item;
  details: NodeDetails;
}): JSX.Element {
  const cards = (areOwn: boolean): JSX.Element[] =>
    details.tensors
      .filter(({ node }) => (node === item.id) === areOwn)
      .map((tensor) => (
        <TensorCard
          key={`${tensor.node} ${tensor.slot}`}
          tensor={tensor}
          item={bench.tree.at(tensor.node)}
          selected={item}
          hasRun={bench.run.state.step > 0}
        />
      ));
  const attributes = item.kind === "operator" ? Object.entries(details.attributes) : [];
  return (
    <>
      <h3>{item.kind === "operator" ? "Outputs" : "Value"}</h3>
      <ul>{cards(true)}</ul>
      {item.inputs.length > 0 && <h3>Inputs</h3>}
      <ul>{cards(false)}</ul>
      {details.left_out > 0 && <p class="muted">And {whole(details.left_out)} more.</p>}
      {attributes.length > 0 && <h3>Attributes</h3>}
      <dl class="pairs">
        {attributes.map(([key, text]) => (
          <div key={key}>
            <dt>{key}</dt>
            <dd>{attributeText(text)}</dd>
          </div>
        ))}
      </dl>
      {details.source.length > 0 && <h3>Source</h3>}
      {details.source.map((line) => (
        <p key={line} class="name">
          <span class="muted">
            {line.file_path}:{line.line_no}
          </span>{" "}
          <code>{line.code_line}</code>
        </p>
      ))}
    </>
  );
}

function Leaf({ bench, item }: { bench: Bench; item: Item }): JSX.Element {
  const details = useLoaded((signal) => bench.routes.node(item.id, signal), [bench.run.moment]);
  return (
    <div aria-busy={details.loading}>
      <Await loaded={details}>
        {(value) => <Details bench={bench} item={item} details={value} />}
      </Await>
      {item.consumers.length > 0 && <h3>Used by</h3>}
      <ul>
        {item.consumers.slice(0, MOST_CONSUMERS).map((consumer) => (
          <li key={consumer.id}>
            <NodeLink item={consumer} from={item} />
          </li>
        ))}
      </ul>
      {item.consumers.length > MOST_CONSUMERS && (
        <p class="muted">And {whole(item.consumers.length - MOST_CONSUMERS)} more.</p>
      )}
    </div>
  );
}

function Contents({ box }: { box: Item }): JSX.Element {
  return (
    <>
      <h3>{counted(drawn(box).size, "node")}</h3>
      <dl class="pairs">
        {typesIn(box).map(([type, count]) => (
          <div key={type}>
            <dt>{type}</dt>
            <dd>{whole(count)}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

export function NodePanel({
  bench,
  item,
  name,
}: {
  bench: Bench;
  item?: Item;
  name?: string;
}): JSX.Element {
  const kinds = {
    scope: "Scope",
    fold: "Folded nodes",
    input: "Input",
    weight: "Weight",
    constant: "Constant",
  };
  return (
    <aside class="side" aria-label="Selected node">
      <section>
        <h2 class="subject">
          {!item ? "Whole graph" : item.kind === "operator" ? item.type : kinds[item.kind]}
        </h2>
        <p class="name muted">
          {item?.name ??
            (name
              ? `This graph has no node “${name}”.`
              : "Click a node to see its tensors. Double-click a scope to open it.")}
        </p>
        {item && !isBox(item) ? (
          <Leaf bench={bench} item={item} />
        ) : (
          <Contents box={item ?? bench.tree.root} />
        )}
      </section>
    </aside>
  );
}

// The parts of a profile's page that are always the same.
#ifndef SLUICE_PROFILING_PAGE_ASSETS_H_
#define SLUICE_PROFILING_PAGE_ASSETS_H_

#include <string_view>

namespace sluice::profiling {

inline constexpr std::string_view kPageStyle = R"css(
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2330; --soft: #5d6878;
  --rule: #e2e6ec; --plain: #ccd4df; --fill: #dbe7fa; }
@media (prefers-color-scheme: dark) {
  :root { --page: #11151b; --card: #1a2029; --ink: #e4e9f0; --soft: #9aa6b6; --rule: #2c3542;
    --plain: #3c4858; --fill: #27405f; } }
.c0 { --c: #3573d4; } .c1 { --c: #d9731a; } .c2 { --c: #1d9670; } .c3 { --c: #cc4466; }
.c4 { --c: #8560cf; } .c5 { --c: #1893b0; } .c6 { --c: #a38a12; } .c7 { --c: #96654a; }
.other { --c: #838e9e; }
body { margin: 0 auto; padding: 32px 24px; max-width: 1360px; background: var(--page);
  color: var(--ink); font: 14px/1.45 Inter, system-ui, sans-serif; }
h1 { margin: 0; font-size: 26px; overflow-wrap: anywhere; }
h2 { margin: 0 0 8px; font-size: 17px; }
p { margin: 0 0 12px; color: var(--soft); overflow-wrap: anywhere; }
section, .tiles div { background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
  padding: 16px 20px; }
section { margin-top: 16px; }
.tiles { display: grid; grid-template-columns: repeat(auto-fit, minmax(170px, 1fr)); gap: 16px;
  margin-top: 20px; color: var(--soft); }
.tiles b { display: block; font-size: 24px; color: var(--ink); }
.bar { display: flex; gap: 1px; height: 22px; margin-top: 12px; border-radius: 5px; overflow: hidden; }
.bar i, .key i { background: var(--c); }
.key { display: flex; flex-wrap: wrap; gap: 4px 20px; margin: 10px 0 0; padding: 0; list-style: none; }
.key i { display: inline-block; width: 10px; height: 10px; margin-right: 6px; border-radius: 3px; }
.key b { color: var(--soft); font-weight: normal; }
label { float: right; color: var(--soft); } input { vertical-align: middle; }
.timeline { overflow-x: auto; padding-bottom: 6px; }
.timeline h3 { position: sticky; left: 0; width: fit-content; margin: 8px 0 3px; font-size: 12px;
  font-weight: normal; color: var(--soft); }
.axis { position: relative; height: 20px; border-bottom: 1px solid var(--rule); }
.axis span { position: absolute; bottom: 0; padding-left: 4px; border-left: 1px solid var(--soft);
  font-size: 11px; color: var(--soft); white-space: nowrap; }
.lane { position: relative; height: calc(var(--rows) * 26px); overflow: hidden; }
.lane bdi { position: absolute; top: calc(var(--row) * 26px); height: 24px; min-width: 1px;
  overflow: hidden; background: var(--c); color: #fff; font-size: 11px; line-height: 24px;
  text-indent: 4px; white-space: nowrap; box-shadow: inset -0.5px 0 var(--card); }
.lane .plain { background: var(--plain); color: var(--ink); }
.lane .narrow { color: transparent; }
.lane bdi:hover, circle:hover { filter: brightness(1.2); }
svg text { fill: var(--soft); font-size: 12px; }
.grid { stroke: var(--rule); } .roof { stroke: var(--ink); stroke-width: 1.3; }
circle { fill: var(--c); fill-opacity: 0.65; stroke: var(--card); }
.scroll { overflow: auto; max-height: 640px; }
table { width: 100%; border-collapse: collapse; font-size: 13px; font-variant-numeric: tabular-nums; }
th, td { padding: 5px 9px; border-bottom: 1px solid var(--rule); text-align: left; white-space: pre; }
th { position: sticky; top: 0; background: var(--card); color: var(--soft); font-weight: 600;
  cursor: pointer; }
th[aria-sort=ascending]::after { content: " \2191"; } th[aria-sort=descending]::after { content: " \2193"; }
td:last-child:not(.r) { width: 100%; }
.r { text-align: right; }
.share { background: linear-gradient(to left, var(--fill) var(--p), transparent 0) 0 50% / 100% 70% no-repeat; }
tfoot { color: var(--soft); } tbody tr:hover { background: var(--page); }
)css";

// Zooms the timeline and sorts the tables. The page is complete without it.
inline constexpr std::string_view kPageScript = R"js(
const lanes = document.getElementById("lanes"), zoom = document.getElementById("zoom");
if (lanes) {
  zoom.oninput = () => {
    const view = lanes.parentNode, half = view.clientWidth / 2;
    const middle = (view.scrollLeft + half) / lanes.offsetWidth;
    lanes.style.width = 100 * 2 ** zoom.value + "%";
    const width = lanes.offsetWidth;
    view.scrollLeft = middle * width - half;
    for (const box of lanes.querySelectorAll("bdi")) {
      box.classList.toggle("narrow", parseFloat(box.style.width) * width < 4500);
    }
  };
  zoom.oninput();
}
const units = { us: 1e3, ms: 1e6, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 };
const amount = (text) => parseFloat(text) * (units[text.split(" ")[1]] ?? 1) || 0;
for (const title of document.querySelectorAll("th")) {
  const body = title.closest("table").tBodies[0], original = [...body.rows];
  title.onclick = () => {
    const order = { null: "descending", descending: "ascending" }[title.ariaSort] ?? null;
    for (const other of title.parentNode.cells) other.ariaSort = other === title ? order : null;
    const sign = { descending: -1, ascending: 1 }[order] ?? 0;
    const text = (row) => row.cells[title.cellIndex].textContent;
    const compare = title.className === "r" ? (a, b) => amount(a) - amount(b) : (a, b) => a.localeCompare(b);
    for (const row of [...original].sort((a, b) => sign * compare(text(a), text(b)))) body.append(row);
  };
}
)js";

}  // namespace sluice::profiling

#endif  // SLUICE_PROFILING_PAGE_ASSETS_H_

#pragma once

#include <string_view>

namespace tidypool::history {

// In the chart, --x and --n are an element's first column and its width in columns.
inline constexpr std::string_view page_style = R"css(
:root { color-scheme: light dark; --names: 164px; --row: 30px;
  --paper: #f6f7f9; --card: #fff; --ink: #1b2330; --faint: #5d6878; --rule: #e1e5eb;
  --call: #dce9fd; --call-edge: #5b8fe0; --task: #d5f1df; --task-edge: #389a60;
  --refused: #eceef2; --pass: #187a42; --fail: #c62f2f; --undecided: #996200;
  --shutdown: #fbe7b8; --stop: #fbd0b8; --over: #d5d9e2; }
@media (prefers-color-scheme: dark) { :root {
  --paper: #12161d; --card: #1b212b; --ink: #e4e8ef; --faint: #9aa5b5; --rule: #2e3745;
  --call: #233a5e; --task: #1d4430; --refused: #2b323e; --pass: #52c483; --fail: #ff7b72;
  --undecided: #e3b341; --shutdown: #54431a; --stop: #5c3320; --over: #3a4252; } }
* { box-sizing: border-box; }
body { margin: 0; padding: 22px 28px; background: var(--paper); color: var(--ink);
  font: 14px/1.45 system-ui, sans-serif; overflow-wrap: anywhere; }
body.pass { --verdict: var(--pass); }
body.fail { --verdict: var(--fail); }
body.undecided { --verdict: var(--undecided); }
code, td, .chart { font-family: ui-monospace, "DejaVu Sans Mono", monospace; }
h1 { margin: 0; font-size: 20px; }
h1 b { margin-right: 8px; padding: 3px 10px; border-radius: 6px; background: var(--verdict);
  color: var(--card); font-size: 15px; letter-spacing: .06em; text-transform: uppercase; }
p { margin: 8px 0 14px; color: var(--faint); }
.findings { display: flex; flex-wrap: wrap; gap: 14px; margin-bottom: 14px; }
section, .chart { background: var(--card); border: 1px solid var(--rule); border-radius: 8px; }
section { flex: 1 1 380px; padding: 12px 16px; border-top: 3px solid var(--verdict); }
h2 { margin: 0; font-size: 14px; font-weight: 600; }
h2 code { display: block; color: var(--verdict); font-size: 15px; }
section p { margin: 2px 0 6px; font-size: 13px; }
td { padding: 1px 16px 1px 0; font-size: 12.5px; vertical-align: top; }
td:first-child { white-space: nowrap; }
a { color: var(--verdict); }
.chart { overflow-x: auto; font-size: 11.5px; }
.lanes { --column: clamp(76px, (100vw - var(--names) - 76px) / var(--n), 140px);
  position: relative; min-width: 100%; width: calc(var(--names) + var(--n) * var(--column)); }
.lane { position: relative; height: calc(var(--rows, 1) * var(--row) + 8px);
  border-top: 1px solid var(--rule); white-space: nowrap; line-height: 26px; }
.ruler { border: 0; height: 34px; color: var(--faint); text-align: center; }
.name { position: sticky; left: 0; z-index: 2; width: var(--names); height: 100%; padding: 5px 12px;
  background: var(--card); border-right: 1px solid var(--rule); text-align: left;
  overflow: hidden; text-overflow: ellipsis; font: 600 13px/26px system-ui, sans-serif; }
.at { position: absolute; left: calc(var(--names) + var(--x) * var(--column) + 2px);
  width: calc(var(--n, 1) * var(--column) - 4px); top: calc(var(--y, 0) * var(--row) + 5px);
  height: 26px; border-radius: 5px; overflow: clip; text-overflow: ellipsis; }
.at span { position: sticky; left: var(--names); display: inline-block; padding: 0 4px; }
.call { background: var(--call); box-shadow: inset 0 0 0 1px var(--call-edge); }
.task { background: var(--task); box-shadow: inset 0 0 0 1px var(--task-edge); }
.refused { background: var(--refused); box-shadow: inset 0 0 0 1px var(--faint); }
.open { border-radius: 5px 0 0 5px; mask: linear-gradient(to left, transparent, #000 36px); }
.point { text-align: center; font-size: 10.5px; }
.point span { padding: 0; }
.marked { box-shadow: inset 0 0 0 2px var(--verdict); }
.ruler .marked { background: var(--verdict); color: var(--card); font-weight: 700;
  outline: 0; scroll-margin: 0 40vw; }
.ruler :target { outline: 3px solid var(--ink); outline-offset: 1px; }
.stripe, .gap { top: 0; height: 100%; border-radius: 0; }
.stripe { background: var(--verdict); opacity: .08; }
.gap { background: repeating-linear-gradient(135deg, var(--rule) 0 2px, transparent 2px 8px); }
.state { font-size: 10.5px; letter-spacing: .04em; background: var(--over); }
.RUNNING { background: var(--task); }
.SHUTDOWN { background: var(--shutdown); }
.STOP { background: var(--stop); }
.changing { background: repeating-linear-gradient(135deg, var(--shutdown) 0 5px, transparent 5px 10px); }
.key { margin: 12px 0 0; font-size: 12.5px; }
.key span { margin-right: 6px; padding: 2px 8px; border-radius: 5px; color: var(--ink); }
)css";

}  // namespace tidypool::history

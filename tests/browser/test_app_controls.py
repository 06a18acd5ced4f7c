"""Controls as large apps build them: slow to answer, or made of many parts."""

SLOW = """<button>Open</button><script>
const presses = [];
let handledAt;
document.querySelector("button").onmousedown = (event) => {
  if (presses.push(event.timeStamp) > 1) return;
  const until = performance.now() + 700;
  while (performance.now() < until);
  handledAt = performance.now();
};
</script>"""


def test_the_second_click_does_not_wait_for_the_handler_of_the_first(visit, agent, site):
    visit(SLOW)
    agent.act("doubleclick", "button")
    assert site.evaluate("presses.map((at) => at < handledAt)") == [True, True]


COMPONENT = """<tool-button>Run</tool-button><button>Tag <i id=cross>x</i></button><script>
const root = document.querySelector("tool-button").attachShadow({ mode: "open" });
root.innerHTML = "<button><span>▶</span><span><slot></slot></span></button>";
for (const part of [...root.querySelectorAll("span"), cross]) part.addEventListener("click", () => {});
</script>"""


def test_a_component_that_listens_on_the_parts_of_its_button_is_one_control(visit, agent):
    visit(COMPONENT)
    assert [hit.tag for hit in agent.find(interactive=True).hits] == ["button", "button", "i"]

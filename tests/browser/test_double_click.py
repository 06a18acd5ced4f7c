"""A double click is as quick as a person's, however slow the page."""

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

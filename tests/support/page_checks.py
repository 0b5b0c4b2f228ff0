"""Layout and accessibility assertions that every page must pass."""

from axe_playwright_python.base import AXE_SCRIPT

# Runs only the rules that can report a serious impact, and returns only violations, because full
# results are slow to transfer.
SERIOUS_VIOLATIONS_SCRIPT = """async () => {
  const serious = ({ impact }) => !["minor", "moderate"].includes(impact);
  const runOnly = axe._audit.rules
    .filter((rule) => serious(rule) && rule.enabled)
    .filter(({ tags }) => !tags.includes("experimental") && !tags.includes("deprecated"))
    .map((rule) => rule.id);
  const { violations } = await axe.run({ runOnly, resultTypes: ["violations"] });
  return violations.filter(serious)
    .map(({ id, nodes }) => [id, nodes.slice(0, 3).map(({ html }) => html.slice(0, 200))]);
}"""


def assert_accessible(page):
    """Assert that `page` has no horizontal overflow and no serious axe violation."""
    assert page.evaluate("document.documentElement.scrollWidth - innerWidth") <= 0
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    assert page.evaluate(SERIOUS_VIOLATIONS_SCRIPT) == []

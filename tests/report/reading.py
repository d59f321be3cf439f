"""Drives one page of a report as a reader would."""

import csv
from pathlib import Path

SETTLED = """async () => {
    for (const start = Date.now(); document.querySelector("#app").ariaBusy !== "false";) {
        if (Date.now() - start > 60000) throw new Error("The page stays busy.");
        await new Promise((resolve) => setTimeout(resolve));
    }
}"""
# Drawing a list takes ten times as long as working it out.
SIZES = """async (addresses) => {
    const sizes = {};
    for (const address of addresses) {
        const [of, query] = address.slice(1).split("?");
        sizes[address] = (await loadList(of, Object.fromEntries(new URLSearchParams(query)), {})).size;
    }
    return sizes;
}"""


class Reading:
    def __init__(self, page, report):
        self.page = page
        self.root = f"{report.as_uri()}/" if isinstance(report, Path) else report
        self.requests, self.errors = [], []
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("console", lambda message: self.errors.append(message.text))
        page.on("pageerror", lambda error: self.errors.append(error))

    def assert_nothing_went_wrong(self):
        strays = [url for url in self.requests if not url.startswith((self.root, "blob:"))]
        errors, self.errors, self.requests = self.errors, [], []
        assert (errors, strays) == ([], [])

    def open(self, address):
        self.page.goto(f"{self.root}index.html{address}")
        return self.settle()

    def settle(self):
        self.page.evaluate(SETTLED)
        return self

    def click(self, text, within="main"):
        self.page.locator(within).get_by_role("link", name=text, exact=True).first.click()
        return self.settle()

    def choose(self, label, value):
        self.field(label).select_option(value)
        return self.settle()

    def field(self, label):
        return self.page.locator(f".field:has(> span:text-is('{label}')) > :last-child")

    def find(self, text):
        self.page.evaluate(
            "(text) => { const { q } = document.forms.find; q.value = text; q.form.requestSubmit(); }", text
        )
        return self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_inner_texts()

    @property
    def text(self):
        return self.page.inner_text("main")

    @property
    def heading(self):
        return self.page.locator("h1:visible").text_content()

    @property
    def address(self):
        return self.page.evaluate("location.hash")

    @property
    def focused(self):
        return self.page.evaluate("[document.activeElement.tagName, document.activeElement.textContent]")

    @property
    def names(self):
        return self.texts(".matrix tbody th > a")

    @property
    def total(self):
        return int(self.page.get_attribute("[data-total]", "data-total"))

    @property
    def pieces(self):
        return [url.split("/pieces/")[1].split(".js")[0] for url in self.requests if "/pieces/" in url]

    def download(self):
        with self.page.expect_download() as saving:
            self.page.get_by_role("button", name="Download CSV").click()
        with open(saving.value.path(), encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))

    def counts(self, within):
        """Return what each count there says, by the address of its list."""
        links = self.page.eval_on_selector_all(
            f"{within} a[data-count]", "(links) => links.map((link) => [link.hash, link.textContent])"
        )
        said = {(address, int(text.split()[0].replace(",", ""))) for address, text in links}
        assert len(dict(said)) == len(said), "Two counts of one list disagree."
        return dict(said)

    def sizes(self, addresses):
        """Return how many each list holds, without drawing it."""
        return self.page.evaluate(SIZES, list(addresses))

    def totals(self, addresses):
        """Visit each list, and return how many it says that it holds."""
        visit = f"""async (addresses) => {{
            const totals = {{}};
            for (const address of addresses) {{
                location.replace(address);
                await ({SETTLED})();
                totals[address] = Number(document.querySelector("[data-total]")?.dataset.total);
            }}
            return totals;
        }}"""
        return self.page.evaluate(visit, list(addresses))

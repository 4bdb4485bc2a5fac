"""Opens HTML reports in headless Chromium, and reads them as a person would."""
import itertools
import json
import os
import shutil

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage", "--hide-scrollbars", "--window-size=1280,900"]


def missing_program():
    return next((name for name in ("chromium", "chromedriver") if not shutil.which(name)), None)


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        options.binary_location = shutil.which("chromium")
        # Chromium does not start as root with its sandbox.
        for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
        self.driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")),
                                       options=options)
        self.serial = itertools.count()
        self.script = self.driver.execute_script
        self.command = self.driver.execute_cdp_cmd

    def open(self, path, fragment=""):
        """The query makes it a new document, even if the last one had the same path."""
        self.requests()
        self.address = f"{path.as_uri()}?{next(self.serial)}"
        self.driver.get(self.address + fragment)

    def messages(self):
        """What the console has had since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]

    def requests(self):
        """The addresses that pages have asked for since the last call."""
        events = [json.loads(entry["message"])["message"]
                  for entry in self.driver.get_log("performance")]
        return [event["params"]["request"]["url"] for event in events
                if event["method"] == "Network.requestWillBeSent"]

    def find(self, selector):
        return self.driver.find_element(By.CSS_SELECTOR, selector)

    def text(self, selector):
        return self.script("return document.querySelector(arguments[0]).innerText", selector)

    def click(self, selector, label=""):
        """Clicks the first match whose text starts with `label`."""
        self.script("""
            const found = [...document.querySelectorAll(arguments[0])].find(
                element => element.textContent.startsWith(arguments[1]));
            found.scrollIntoView({block: 'center'});
            return found;""", selector, label).click()

    def rows(self, selector, field="textContent"):
        """The first table under `selector`, as dictionaries by its headings."""
        headings, *rows = self.script("""
            const table = document.querySelector(arguments[0] + ' table');
            return [...table.rows].map((row, index) => [...row.cells].map(
                cell => cell[index ? arguments[1] : 'textContent']));""", selector, field)
        return [dict(zip(headings, row)) for row in rows]

    def chart(self, selector, expression):
        """Evaluates `expression` of the Chart.js `chart` under `selector`."""
        return self.script("const chart = Chart.getChart(document.querySelector(arguments[0]));"
                           f"return {expression}", f"{selector} canvas")

    def set_scheme(self, scheme):
        self.command("Emulation.setEmulatedMedia",
                     {"features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def set_size(self, width, height):
        self.command("Emulation.setDeviceMetricsOverride",
                     {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})

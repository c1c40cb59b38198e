// What every page needs beyond the theme.
(() => {
  // The theme's Copy button takes `data-copy` where there is one. A command starts at `$ `, and goes on
  // after a final backslash or to the end of a here-document.
  const COMMAND = /^\$ (.*<<-?['"]?(\w+)['"]?.*\n[^]*?^\2$|(?:.*\\\n)*.*)/gm;
  for (const block of document.querySelectorAll(".language-console")) {
    const commands = [...block.querySelector("code").textContent.matchAll(COMMAND)];
    // Not every shell takes `#` for a comment.
    const lines = commands.map(([, command]) => command.replace(/ +# exits \d+$/m, ""));
    if (lines.length) block.dataset.copy = lines.join("\n");
  }

  for (const table of document.querySelectorAll(".md-typeset table:not(.written)")) {
    const labels = [...table.querySelectorAll("thead th")].map((cell) => cell.textContent.trim());
    for (const cell of table.querySelectorAll("td")) {
      if (labels[cell.cellIndex]) cell.dataset.label = labels[cell.cellIndex];
    }
    table.dataset.stacks = "";
  }

  // The theme lets Enter press a label, but gives the menu's button no stop for Tab.
  const menu = document.querySelector(".md-header__button[for=__drawer]");
  Object.assign(menu, { tabIndex: 0, role: "button", ariaLabel: "Menu" });
})();

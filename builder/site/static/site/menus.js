// Close each open `details.menu` on a click outside it, or on Escape.
{
  const listOpenMenus = () => document.querySelectorAll("details.menu[open]");

  addEventListener(
    "click",
    ({ target }) => {
      for (const menu of listOpenMenus()) menu.open = menu.contains(target);
    },
    true,
  );
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    for (const menu of listOpenMenus()) {
      if (menu.contains(document.activeElement)) menu.querySelector("summary").focus();
      menu.open = false;
    }
  });
}

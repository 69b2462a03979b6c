// Keeps the correction form's checklist up to date. The form works without it.
const form = document.getElementById("correction");
const inputs = [...form.querySelectorAll("[data-published]")];

function element(tag, text) {
  return Object.assign(document.createElement(tag), { textContent: text });
}

function inWords(input, value) {
  const option = [...(input.options ?? [])].find((candidate) => candidate.value === value);
  return option?.text ?? (value || "Not reported");
}

function line(input) {
  const item = element("li", `${input.labels[0].textContent}: `);
  item.append(element("del", inWords(input, input.dataset.published)), " → ", element("ins", inWords(input, input.value.trim())));
  return item;
}

function update() {
  const changed = inputs.filter((input) => input.value.trim() !== input.dataset.published);
  for (const input of inputs) input.closest(".field").classList.toggle("changed", changed.includes(input));
  document.getElementById("proposed").replaceChildren(...changed.map(line));
  for (const point of form.querySelectorAll("[data-needs]")) {
    const needs = point.dataset.needs;
    point.classList.toggle("done", needs === "change" ? changed.length > 0 : form.elements[needs].value.trim() !== "");
  }
}

form.addEventListener("input", update);
update();

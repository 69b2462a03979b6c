// The part of JSON Schema that the published schema uses. A problem is {pointer, detail, structural}.

export const isObject = (value) => value !== null && typeof value === "object" && !Array.isArray(value);
const below = (pointer, key) => `${pointer}/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`;
const patterns = new Map();

function matches(pattern, text) {
  if (!patterns.has(pattern)) patterns.set(pattern, new RegExp(pattern, "u"));
  return patterns.get(pattern).test(text);
}

function hasType(value, type) {
  if (type === "integer") return Number.isInteger(value);
  if (type === "array") return Array.isArray(value);
  if (type === "object") return isObject(value);
  return type === "null" ? value === null : typeof value === type;
}

function ownFault(schema, value) {
  const worded = (plain) => schema["x-message"] ?? plain;
  if (schema.type && !schema.type.some((type) => hasType(value, type))) return worded(`Expected ${schema.type[0]}.`);
  if ("const" in schema && value !== schema.const) return `Expected ${JSON.stringify(schema.const)}.`;
  if (schema.enum && !schema.enum.includes(value)) return worded(`Choose from ${schema.enum.filter(Boolean).join(", ")}.`);
  if (typeof value === "number" && (value < schema.minimum || value > schema.maximum)) return worded("Out of range.");
  if (typeof value === "string") {
    const tooLong = value.length > schema.maxLength && [...value].length > schema.maxLength;
    if (tooLong) return `At most ${schema.maxLength.toLocaleString("en")} characters.`;
    if (schema.pattern && !matches(schema.pattern, value)) return worded("Not in the expected form.");
  }
  if (Array.isArray(value) && value.length < schema.minItems) return "Expected at least one entry.";
  if (Array.isArray(value) && value.length > schema.maxItems) return `At most ${schema.maxItems} entries.`;
  if (schema.maxProperties && isObject(value) && Object.keys(value).length > schema.maxProperties) {
    return `At most ${schema.maxProperties} entries.`;
  }
  return null;
}

function checkMembers(schema, value, pointer, report) {
  const known = schema.properties ?? {};
  for (const key of schema.required ?? []) {
    const message = known[key]?.["x-message"] ?? schema["x-message"] ?? "This is needed.";
    if (!Object.hasOwn(value, key)) report(below(pointer, key), message, known[key]);
  }
  for (const key of Object.keys(schema.additionalProperties === undefined ? known : value)) {
    if (!Object.hasOwn(value, key)) continue;
    const inner = Object.hasOwn(known, key) ? known[key] : schema.additionalProperties;
    if (schema.propertyNames && ownFault(schema.propertyNames, key)) report(pointer, schema["x-message"], schema);
    else if (inner) check(inner, value[key], below(pointer, key), report);
    else report(below(pointer, key), "Unknown key.", {});
  }
}

function passes(schema, value) {
  let passed = true;
  check(schema, value, "", () => (passed = false));
  return passed;
}

function check(schema, value, pointer, report) {
  const fault = ownFault(schema, value);
  if (fault) return report(pointer, fault, schema);
  if (isObject(value)) checkMembers(schema, value, pointer, report);
  if (Array.isArray(value) && schema.items) {
    value.forEach((entry, at) => check(schema.items, entry, below(pointer, at), report));
  }
  const branch = schema.if && (passes(schema.if, value) ? schema.then : schema.else);
  for (const part of [branch ?? [], schema.allOf ?? []].flat()) check(part, value, pointer, report);
}

// A structural problem is one that no field of the builder could show or fix.
export function validate(schema, value) {
  const problems = new Map();
  check(schema, value, "", (pointer, detail, broken) => {
    const structural = !(broken["x-kind"] || broken["x-message"] || broken.enum);
    if (!problems.has(pointer)) problems.set(pointer, { pointer, detail, structural });
  });
  return [...problems.values()];
}

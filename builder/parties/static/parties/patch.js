// Return the lines that a patch from presenters/html_patch.py builds. Each part of `patch` is a new
// line, or [start index, count] of `baseLines`.

export function applyPatch(baseLines, patch) {
  const expandPart = (part) =>
    typeof part === "string" ? part : baseLines.slice(part[0], part[0] + part[1]);
  return patch.flatMap(expandPart);
}

// The result of a game, as it is sent to the party's record.

function getResult({ setup, step }) {
  if (!step.over) return null;
  const opponent = setup.opponent?.side ?? "";
  return { quest: setup.quest?.name ?? "", opponent, vp: step.myVp, vp_against: step.theirVp };
}

/** Store in `unsent` the result if it differs between `before` and `after`. Return whether it did. */
export function updateUnsentResult(unsent, before, after) {
  const [url, { key }] = [after.setup.record_url, after.step];
  const [previousResult, result] = [
    before.step.key === key ? getResult(before) : null,
    getResult(after),
  ];
  if (!url || JSON.stringify(previousResult) === JSON.stringify(result)) return false;
  // A game that is resumed after its end is marked as removed.
  unsent[key] = {
    url,
    result: {
      ...(result ?? previousResult),
      key,
      revision: Math.max(Date.now(), (unsent[key]?.result.revision ?? 0) + 1),
      finished: new Date().toISOString(),
      removed: !result,
    },
  };
  return true;
}

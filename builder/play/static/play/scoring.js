// Victory Points: what each side has ticked, what may be ticked now, and the totals.
import * as selectors from "./selectors.js";

export const SIDES = ["my", "their"];
const SIDE_LABELS = { my: "My", their: "Their" };

export function createScore(setup) {
  const createSideScore = (id) => ({
    ticks: [],
    scheme: id ? createSchemeState(id) : null,
    adjusted: 0,
  });
  const key = [...crypto.getRandomValues(new Uint32Array(3))].map((n) => n.toString(16)).join("");
  return {
    key,
    sides: { my: createSideScore(setup.scheme), their: createSideScore(null) },
    myVp: 0,
    theirVp: 0,
    mostVp: setup.most_vp,
    rounds: setup.rounds,
  };
}

const createSchemeState = (id, revealed = null) => ({ id, revealed, steps: 0 }); // `revealed` is a turn index, or null

const sumNumbers = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const formatSigned = (number) => (number < 0 ? `−${-number}` : `+${number}`);

export const listGoals = (setup) => setup.quest?.goals ?? [];

const findGoal = (setup, id) => listGoals(setup).find((goal) => goal.id === id);

export const findScheme = (setup, schemeState) =>
  schemeState && setup.schemes.find((card) => card.id === schemeState.id);

export const getSchemeVp = (setup, schemeState) =>
  schemeState ? sumNumbers(findScheme(setup, schemeState).vp_steps.slice(0, schemeState.steps)) : 0;

function sumEarnedVp(setup, { ticks, scheme }) {
  return (
    sumNumbers(ticks.map((tick) => findGoal(setup, tick.goal).vp)) + getSchemeVp(setup, scheme)
  );
}

export const getUncappedVp = (setup, step, side) =>
  sumEarnedVp(setup, step.sides[side]) + step.sides[side].adjusted;

/**
 * The VP beyond the cap that a total no longer counts, because it was lowered by hand from the cap.
 * They are the top `surplus.vp` of the `surplus.earnedVp` ticked then, so unticking removes them first.
 */
function countDiscardedVp(setup, sideScore) {
  const { surplus } = sideScore;
  if (!surplus) return 0;
  const untickedVp = Math.max(0, surplus.earnedVp - sumEarnedVp(setup, sideScore));
  return Math.max(0, surplus.vp - untickedVp);
}

const computeTotal = (setup, step, side) =>
  Math.min(
    step.mostVp,
    getUncappedVp(setup, step, side) - countDiscardedVp(setup, step.sides[side]),
  );

/** Count the ticks of `goal` in `round`, or in the whole game if `round` is falsy. */
export function countTicks(step, side, goal, round) {
  return step.sides[side].ticks.filter(
    (tick) => tick.goal === goal.id && (!round || tick.round === round),
  ).length;
}

const isEnding = (step) => step.over || selectors.isLastTurn(step);

/** Return whether `goal` can score in `round` yet. An end-of-round goal can from its second turn. */
export function isGoalAvailable(step, goal, round) {
  if (round > selectors.getRound(step)) return false;
  if (goal.when === "end-of-game") return isEnding(step) && round === selectors.getRound(step);
  return goal.rounds.includes(round) && (goal.when === "on-event" || step.turn >= round * 2 - 1);
}

export function canTick(step, side, goal, round) {
  const times = countTicks(step, side, goal, goal.when === "end-of-round" && round);
  return isGoalAvailable(step, goal, round) && times < (goal.times ?? Infinity);
}

export function canReveal(setup, step) {
  const card = findScheme(setup, step.sides.my.scheme);
  return (
    !card.announced || (selectors.isMyTurn(step) && selectors.getRound(step) >= card.from_round)
  );
}

/** Return whether the Scheme of `side` can score now. Once the game is over, it always can. */
export function canScoreScheme(setup, step, side) {
  const schemeState = step.sides[side].scheme;
  const card = findScheme(setup, schemeState);
  if (!card || schemeState.steps >= card.vp_steps.length) return false;
  if (step.over) return true;
  if (card.at_end) return isEnding(step);
  if (selectors.getRound(step) < card.from_round) return false;
  // The opponent's Scheme may be entered long after they revealed it.
  return (
    side === "their" ||
    !card.announced ||
    (schemeState.revealed !== null && step.turn >= schemeState.revealed + card.wait)
  );
}

/** Return whether the last action ended the game, or a round with an end-of-round goal. */
export function isTimeToScore(setup, previousStep, step) {
  if (step.over) return !previousStep.over;
  const round = selectors.getRound(previousStep);
  const scoresAtRoundEnd = (goal) => goal.when === "end-of-round" && goal.rounds.includes(round);
  return selectors.getRound(step) === round + 1 && listGoals(setup).some(scoresAtRoundEnd);
}

function adjustVp({ setup, step }, side, delta) {
  const total = step[`${side}Vp`] + Number(delta);
  if (total > step.mostVp) return undefined;
  const sideScore = step.sides[side];
  sideScore.adjusted += Number(delta);
  const surplusVp = getUncappedVp(setup, step, side) - total;
  const needsSurplus = surplusVp > 0 && total < step.mostVp;
  sideScore.surplus = needsSurplus
    ? { vp: surplusVp, earnedVp: sumEarnedVp(setup, sideScore) }
    : null;
  return `${SIDE_LABELS[side]} VP ${formatSigned(delta)}`;
}

function changeTick({ setup, step }, side, id, round, delta) {
  const [goal, { ticks }] = [findGoal(setup, id), step.sides[side]];
  if (!goal) return undefined;
  if (delta > 0) {
    if (!canTick(step, side, goal, round)) return undefined;
    ticks.push({ goal: id, round });
  } else {
    const index = ticks.findIndex(
      (existingTick) => existingTick.goal === id && existingTick.round === round,
    );
    if (index < 0) return undefined;
    ticks.splice(index, 1);
  }
  return `${SIDE_LABELS[side]} VP ${formatSigned(delta * goal.vp)}: ${goal.name}`;
}

function scoreScheme({ setup, step }, side, delta) {
  const schemeState = step.sides[side].scheme;
  if (delta > 0 ? !canScoreScheme(setup, step, side) : !schemeState?.steps) return undefined;
  const previousVp = getSchemeVp(setup, schemeState);
  schemeState.steps += Number(delta);
  schemeState.revealed ??= step.turn;
  return `${SIDE_LABELS[side]} VP ${formatSigned(getSchemeVp(setup, schemeState) - previousVp)}: Scheme`;
}

function pickScheme({ setup, step }, side, id) {
  if (step.sides[side].scheme?.id === id || !findScheme(setup, { id })) return undefined;
  step.sides[side].scheme = createSchemeState(id, side === "their" ? step.turn : null);
  return side === "my" ? "Scheme kept" : "Their Scheme noted";
}

// A button in a row of goals has the row's key as its value: the round and the goal's id.
const createTickAction = (side, delta) => (context, key) => {
  const [round, id] = key.split(" ");
  return changeTick(context, side, id, Number(round), delta);
};

const ACTIONS = {
  myVp: (context, delta) => adjustVp(context, "my", delta),
  theirVp: (context, delta) => adjustVp(context, "their", delta),
  myTick: createTickAction("my", 1),
  myUntick: createTickAction("my", -1),
  theirTick: createTickAction("their", 1),
  theirUntick: createTickAction("their", -1),
  mySchemeVp: (context, delta) => scoreScheme(context, "my", delta),
  theirSchemeVp: (context, delta) => scoreScheme(context, "their", delta),
  myScheme: (context, id) => pickScheme(context, "my", id),
  theirScheme: (context, id) => pickScheme(context, "their", id),
  reveal({ setup, step }) {
    const schemeState = step.sides.my.scheme;
    if (schemeState?.revealed !== null || !canReveal(setup, step)) return undefined;
    schemeState.revealed = step.turn;
    return `Revealed ${findScheme(setup, schemeState).name}`;
  },
  mostVp({ step }, delta) {
    if (delta < 0 && step.mostVp <= Math.max(1, step.myVp, step.theirVp)) return undefined;
    step.mostVp += Number(delta);
    return `Most VP ${formatSigned(delta)}`;
  },
  rounds({ step }, delta) {
    if (delta < 0 && step.rounds <= selectors.getRound(step)) return undefined;
    if (delta > 0 && selectors.isLastTurn(step)) step.over = false;
    step.rounds += Number(delta);
    return `Rounds ${formatSigned(delta)}`;
  },
};

const addTotalsUpdate = (action) => (context, value) => {
  const message = action(context, value);
  for (const side of SIDES)
    context.step[`${side}Vp`] = computeTotal(context.setup, context.step, side);
  return message;
};

export const SCORE_ACTIONS = Object.fromEntries(
  Object.entries(ACTIONS).map(([name, action]) => [name, addTotalsUpdate(action)]),
);

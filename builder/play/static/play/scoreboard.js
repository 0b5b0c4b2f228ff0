// The view model of the score sheet.
import * as selectors from "./selectors.js";
import { buildStepperValues } from "./dom.js";
import * as scoring from "./scoring.js";

export function buildScoreView(setup, step, model, { isCachedOffline, awake: isAwake, unsent }) {
  const result = ["Defeat", "A draw", "Victory"][Math.sign(step.myVp - step.theirVp) + 1];
  const buildVpStepper = (name) =>
    buildStepperValues(name, step[name], { isAtMin: false, isAtMax: step[name] >= step.mostVp });
  const isRecorded = step.over && setup.record_url;
  return {
    heading: step.over
      ? `${result}, ${step.myVp} : ${step.theirVp}`
      : (setup.quest?.name ?? "Victory Points"),
    ...buildObjectivesView(setup, step),
    ...buildSchemesView(setup, step),
    ...buildVpStepper("myVp"),
    ...buildVpStepper("theirVp"),
    sums: describeAdjustments(setup, step),
    ...buildStepperValues("rounds", step.rounds, {
      isAtMin: step.rounds <= selectors.getRound(step),
    }),
    ...buildStepperValues("mostVp", step.mostVp, {
      isAtMin: step.mostVp <= Math.max(1, step.myVp, step.theirVp),
    }),
    report: step.over && setup.return_url && buildReportUrl(setup, step),
    sent: isRecorded && !unsent[step.key],
    waiting: isRecorded && unsent[step.key],
    awake: isAwake && !step.over,
    canSleep: !isAwake && !step.over,
    isCachedOffline,
    isOnlineOnly: !isCachedOffline,
    playing: !step.over,
    over: step.over,
  };
}

function buildReportUrl(setup, step) {
  const url = new URL(setup.return_url, location.href);
  url.searchParams.set("vp", step.myVp);
  url.searchParams.set("vp_against", step.theirVp);
  return url.href;
}

/** Return the sentences that explain why a total differs from the sum of its ticks. */
function describeAdjustments(setup, step) {
  const isCapped = scoring.SIDES.some(
    (side) => scoring.getUncappedVp(setup, step, side) > step[`${side}Vp`],
  );
  const [my, their] = scoring.SIDES.map((side) => step.sides[side].adjusted);
  return [
      isCapped && `A side scores ${step.mostVp} VP at most.`,
      setup.quest && my && `Yours includes ${scoring.formatSigned(my)} by hand.`,
      setup.quest && their && `Theirs includes ${scoring.formatSigned(their)} by hand.`,
    ]
    .filter(Boolean)
    .join(" ");
}

function buildObjectivesView(setup, step) {
  const round = selectors.getRound(step);
  const scoredRounds = Array.from({ length: round }, (_, offset) =>
    buildRoundView(setup, step, round - offset),
  ).filter(({ goals }) => goals.length);
  // The round that has just ended stays in view, since that is when it is scored.
  const oldestRecentRound = step.turn % 2 === 0 ? round - 1 : round;
  const [recent, earlier] = [
    scoredRounds.filter(({ key }) => key >= oldestRecentRound),
    scoredRounds.filter(({ key }) => key < oldestRecentRound),
  ];
  const rules = [
    ...scoring
    .listGoals(setup)
    .map((goal) => [`${goal.name}, ${scoring.formatSigned(goal.vp)} VP.`, goal.text]),
    ...(setup.quest?.rules ?? []).map((rule) => [`${rule.heading}.`, rule.text]),
    ...(setup.quest?.ends ?? []).map((text) => ["The game also ends:", text]),
  ];
  return {
    quest: setup.quest,
    map: setup.quest?.map ?? "",
    steps: (setup.quest?.steps ?? []).map((reminder, key) => ({ key, reminder })),
    recent,
    earlier,
    anyEarlier: earlier.length,
    idle: setup.quest && !recent.length,
    rules: rules.map(([name, reminder], key) => ({ key, name, reminder })),
  };
}

function buildRoundView(setup, step, round) {
  const goals = scoring.listGoals(setup).flatMap((goal) => {
    const [my, their] = scoring.SIDES.map((side) => scoring.countTicks(step, side, goal, round));
    if (!my && !their && !scoring.isGoalAvailable(step, goal, round)) return [];
    const buildTickStepper = (side, times) =>
      buildStepperValues(side, times, { isAtMax: !scoring.canTick(step, side, goal, round) });
    return [{
      key: `${round} ${goal.id}`,
      name: goal.name,
      label: `${goal.name}, round ${round}`,
      text: goal.text,
      vp: `${scoring.formatSigned(goal.vp)} VP${goal.times === 1 ? "" : " each"}`,
      ...buildTickStepper("my", my),
      ...buildTickStepper("their", their),
    }, ];
  });
  return { key: round, name: `Round ${round}`, goals };
}

function buildSchemesView(setup, step) {
  const cards = setup.schemes;
  const [mine, theirs] = scoring.SIDES.map((side) => step.sides[side].scheme);
  const [myCard, theirCard] = [mine, theirs].map((schemeState) =>
    scoring.findScheme(setup, schemeState),
  );
  const isHidden = mine?.revealed === null && !step.over;
  const getDeck = (faction) => cards.filter((card) => card.factions.includes(faction));
  const theirDeck = getDeck(setup.opponent?.faction);
  const isDrawn = (card) => Number(setup.drawn.includes(card.id));
  const buildOptions = (deck, schemeState, getNote = () => "") =>
    deck.map((card) => ({
      ...card,
      key: card.id,
      on: card.id === schemeState?.id,
      note: getNote(card),
    }));
  const buildSchemeStepper = (side, schemeState, isVisible) =>
    buildStepperValues(`${side}SchemeVp`, scoring.getSchemeVp(setup, schemeState), {
      isVisible,
      isAtMin: !schemeState?.steps,
      isAtMax: !scoring.canScoreScheme(setup, step, side),
    });
  return {
    schemes: cards.length,
    myScheme: mine ? (isHidden ? "Hidden. Tap to look." : myCard.name) : "Pick one",
    myName: isHidden && myCard.name,
    myReminder: myCard?.reminder,
    hidden: isHidden,
    noReveal: isHidden && !scoring.canReveal(setup, step),
    myDeck: buildOptions(
      getDeck(setup.deck).sort((a, b) => isDrawn(b) - isDrawn(a)),
      mine,
      (card) => (isDrawn(card) ? "Drawn" : ""),
    ),
    ...buildSchemeStepper("my", mine, Boolean(mine) && !isHidden),
    theirScheme: theirCard?.name ?? "Pick it when they reveal it",
    theirReminder: theirCard?.reminder,
    theirDeck: buildOptions(theirDeck.length ? theirDeck : cards, theirs),
    ...buildSchemeStepper("their", theirs, Boolean(theirs)),
  };
}

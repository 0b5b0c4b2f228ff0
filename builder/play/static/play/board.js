// The view model of the page around the tiles.
import * as selectors from "./selectors.js";
import { buildTileView } from "./tiles.js";

export function buildBoardView(setup, step, { canUndo, isCachedOffline }) {
  const tribe = setup.tribes.find((candidate) => candidate.name === step.tribe);
  const turnLabel = selectors.isMyTurn(step) ? "Your turn" : "Their turn";
  const reminders = listDueReminders(setup, step);
  return {
    title: setup.title,
    unofficial: setup.unofficial,
    isCachedOffline,
    opening: step.turn === 0 && !step.over,
    meFirst: step.meFirst,
    themFirst: !step.meFirst,
    hasTribes: setup.tribes.length,
    tribe: tribe?.name ?? "Pick a Tribe",
    tribeEffect: tribe?.effect,
    due: reminders,
    anyDue: reminders.length,
    inForce: step.stratagems.map((stratagem) => ({ ...stratagem, key: stratagem.name })),
    anyInForce: step.stratagems.length,
    tiles: step.models.map((model) => buildTileView(setup, step, model)),
    ...buildAlarm(setup, step),
    turn: step.over
      ? "Game over"
      : `Round ${selectors.getRound(step)}/${step.rounds} · ${turnLabel}`,
    last: step.said,
    noUndo: !canUndo,
    led: setup.command.length,
    stratagemDue: selectors.countRemainingStratagemUses(setup, step),
    score: `${step.myVp} : ${step.theirVp}`,
    playing: !step.over,
    over: step.over,
    next: selectors.isLastTurn(step) ? "End game" : "Next turn",
  };
}

/** Return a reminder for each State that required an action when this turn began. */
function listDueReminders(setup, step) {
  if (!selectors.isMyTurn(step) || step.over) return [];
  return setup.states.flatMap((state) => {
    const models = step.due
      .filter(([, id]) => id === state.id)
      .map(([id]) => selectors.findModel(step, id))
      .filter((model) => model?.states.includes(state.id) && !selectors.isDead(setup, model));
    if (!models.length) return [];
    const names = models.map((model) => model.name);
    const needsRecoveryCheck =
      state.down && setup.recovered && models.every((model) => model.hp === 0);
    const task = needsRecoveryCheck ? "Roll a Recovery Check." : state.reminder;
    const subject = `${new Intl.ListFormat("en-GB").format(names)} ${names.length > 1 ? "are" : "is"}`;
    return [{ key: state.id, name: `${subject} ${state.name}.`, reminder: task }];
  });
}

function buildAlarm(setup, step) {
  const aliveCount = selectors.countAliveModels(setup, step);
  if (step.over) return {};
  if (!aliveCount) {
    return {
      alarm: "Every model is down.",
      alarmDetail: "If they are all down when your turn begins, the Quest ends.",
    };
  }
  if (!step.broken) return {};
  const { name } = selectors.getState(setup, setup.morale.state);
  return {
    alarm: "Broken Morale.",
    alarmDetail: `${aliveCount} of ${setup.pieces.length} Alive: the party is ${name}.`,
  };
}

// Every action on a game. An action mutates `step`, the newest history entry, and returns a message
// that describes the change, or a falsy value if it is not allowed.
import * as selectors from "./selectors.js";
import { createScore, SCORE_ACTIONS } from "./scoring.js";
import { OPPONENT_ACTIONS } from "./opponent.js";
import { regainHp, takeWound } from "./wounds.js";

const MAX_HISTORY_STEPS = 200;

export function createGameState(setup, message = "") {
  const step = {
    said: message,
    turn: 0,
    meFirst: setup.me_first,
    over: false,
    broken: false,
    tribe: null,
    stratagems: [],
    due: [],
    ...createScore(setup),
    models: setup.pieces.map((gameModel, id) => createModelState(gameModel, { id })),
    nextId: setup.pieces.length,
  };
  applyUpkeep(setup, step);
  return step;
}

/** Return the history after applying the action `name`, to the model with `id` if it takes one. */
export function applyAction({ setup, history }, name, id, value) {
  if (name === "undo") return history.length > 1 ? history.slice(0, -1) : history;
  const step = structuredClone(history.at(-1));
  const model = selectors.findModel(step, id);
  if (name in MODEL_ACTIONS && !model) return history;
  step.said = model
    ? MODEL_ACTIONS[name]({ setup, step, model, gameModel: selectors.getGameModel(setup, model) },
      value,
    )
    : GAME_ACTIONS[name]({ setup, step }, value);
  if (!step.said) return history;
  if (model) step.said = `${model.name}: ${step.said}`;
  if (setup.morale) {
    const aliveCount = selectors.countAliveModels(setup, step);
    step.broken = step.broken
      ? aliveCount < setup.morale.mends_at
      : aliveCount <= setup.morale.breaks_at;
  }
  return [...history.slice(-MAX_HISTORY_STEPS), step];
}

function createModelState(gameModel, fields) {
  return {
    name: gameModel.name,
    caster: null,
    call: null,
    hp: gameModel.hp,
    bonus: gameModel.bonus_hp,
    ap: 0,
    mana: 0,
    mounted: Boolean(gameModel.mounted),
    states: [],
    ...fields,
  };
}

function computeUpkeepAp(setup, step, model) {
  const getsNoAp = selectors.listStates(setup, model).some((state) => state.no_ap);
  return getsNoAp ? 0 : selectors.computeMaxAp(setup, step, model);
}

function applyUpkeep(setup, step) {
  step.tactical = false;
  for (const model of step.models) model.ap = model.refill = computeUpkeepAp(setup, step, model);
}

/**
 * Recompute a model's AP. They are displayed from the start of a turn, but Upkeep follows the
 * Strategic Phase.
 */
function redoUpkeep({ setup, step, model }) {
  const upkeepAp = computeUpkeepAp(setup, step, model);
  model.ap = Math.max(0, model.ap + upkeepAp - model.refill);
  model.refill = upkeepAp;
}

function enterState(context, id) {
  const { setup, step, model, gameModel } = context;
  if (selectors.isImmune(setup, model, id)) return undefined;
  const state = selectors.getState(setup, id);
  const addedStateIds = state.brings.filter((other) => !selectors.isImmune(setup, model, other));
  const remainingStateIds = model.states.filter((stateId) => !state.ends.includes(stateId));
  model.states = [...new Set([id, ...remainingStateIds, ...addedStateIds])];
  const isDismounted =
    model.mounted &&
    selectors.listStates(setup, model).some((activeState) => activeState.dismounts);
  if (isDismounted) model.mounted = false;
  if (!state.down) return isDismounted ? `${state.name}, dismounted` : state.name;
  Object.assign(model, { mounted: false, mana: 0 });
  if (selectors.isStrategicPhase(step)) redoUpkeep(context);
  if (selectors.isDead(setup, model)) Object.assign(model, { ap: 0, gift: null });
  if (selectors.isDead(setup, model) && gameModel.hp) model.hp = 0;
  const previousCount = step.models.length;
  step.models = step.models.filter((other) => other.caster !== model.id);
  if (model.caster !== null && gameModel.vanishes) return removeModel(step, model, "removed");
  return step.models.length < previousCount ? `${state.name}, summons removed` : state.name;
}

function standUp({ setup, model }) {
  model.states = model.states.filter((id) => !selectors.getState(setup, id).down);
  if (model.hp === 0) model.hp = 1;
}

function removeModel(step, model, message) {
  step.models = step.models.filter((other) => other !== model);
  return message;
}

function applyWound(context) {
  const { setup, model, gameModel } = context;
  if (selectors.isDead(setup, model)) return undefined;
  return takeWound(model, gameModel, {
    down: selectors.isDown(setup, model),
    fall: () => enterState(context, gameModel.at_zero),
    die: () => enterState(context, setup.dead),
  });
}

function applyHealing(context) {
  const { setup, model, gameModel } = context;
  const message = !selectors.isDead(setup, model) && regainHp(model, gameModel);
  if (message && selectors.isDown(setup, model)) {
    standUp(context);
    if (selectors.isStrategicPhase(context.step)) redoUpkeep(context);
  }
  return message;
}

function placeSummon({ setup, step, model, gameModel }, index, paid = false) {
  if (selectors.isDown(setup, model) || !selectors.canPlaceSummon(step)) return undefined;
  const summonModel = gameModel.calls[index].piece;
  const name = selectors.makeUniqueName(step.models, summonModel.name);
  const summon = createModelState(summonModel, {
    id: step.nextId++,
    name,
    caster: model.id,
    call: Number(index),
    paid,
  });
  summon.ap = summon.refill = selectors.computeMaxAp(setup, step, summon);
  const lastIndex = step.models.findLastIndex(
    (other) => other === model || other.caster === model.id,
  );
  step.models.splice(lastIndex + 1, 0, summon);
  return `summoned ${name}`;
}

function changeCounter(holder, counter, delta, label, min = 0, max = Infinity) {
  const newValue = holder[counter] + Number(delta);
  if (delta < 0 ? newValue < min : newValue > max) return undefined;
  holder[counter] = newValue;
  return `${label} ${delta < 0 ? "−1" : "+1"}`;
}

const MODEL_ACTIONS = {
  hp: (context, delta) => (delta < 0 ? applyWound(context) : applyHealing(context)),
  ap({ setup, step, model }, delta) {
    if (selectors.isDown(setup, model)) return undefined;
    if (delta < 0) step.tactical = true;
    return changeCounter(model, "ap", delta, "AP");
  },
  mana: ({ setup, model }, delta) =>
    !selectors.isDown(setup, model) && changeCounter(model, "mana", delta, "Mana"),
  convert({ setup, step, model }) {
    if (!model.ap || !selectors.isMyTurn(step) || selectors.isDown(setup, model)) return undefined;
    step.tactical = true;
    model.ap -= 1;
    model.mana += 1;
    return "1 AP to Mana";
  },
  state(context, id) {
    const state = selectors.getState(context.setup, id);
    if (!context.model.states.includes(id)) return enterState(context, id);
    context.model.states = context.model.states.filter((stateId) => stateId !== id);
    if (state.down) standUp(context);
    const gainsAp =
      computeUpkeepAp(context.setup, context.step, context.model) > context.model.refill;
    if (gainsAp && selectors.isStrategicPhase(context.step)) redoUpkeep(context);
    return `no longer ${state.name}`;
  },
  recover(context) {
    if (!selectors.isDown(context.setup, context.model)) return undefined;
    standUp(context);
    enterState(context, context.setup.recovered);
    // The check belongs to the Strategic Phase, even if it is marked late.
    if (selectors.isMyTurn(context.step) && !context.model.refill) redoUpkeep(context);
    return "recovered";
  },
  ride({ setup, model }) {
    if (!model.mounted && !selectors.canMount(setup, model)) return undefined;
    model.mounted = !model.mounted;
    return model.mounted ? "mounted" : "dismounted";
  },
  place: placeSummon,
  summon(context, index) {
    const { setup, step, model, gameModel } = context;
    const price = selectors.computeManaCost(setup, step, model, gameModel.calls[index]);
    if (
      !selectors.isMyTurn(step) ||
      model.mana < price ||
      selectors.isAtSummoningLimit(setup, step, model)
    )
      return undefined;
    model.mana -= price;
    return placeSummon(context, index, true);
  },
  give({ setup, step, model }) {
    const gift = selectors.findAvailableUpgrade(setup, step, model);
    if (!gift) return undefined;
    model.gift = gift.id;
    return `given ${gift.name}`;
  },
  takeBack({ model }) {
    if (!model.gift) return undefined;
    model.gift = null;
    return "upgrade taken back";
  },
  dismiss: ({ step, model }) => removeModel(step, model, "dismissed"),
};

const GAME_ACTIONS = {
  ...SCORE_ACTIONS,
  ...OPPONENT_ACTIONS,
  first({ setup, step }, side) {
    if (step.turn > 0 || step.meFirst === (side === "me")) return undefined;
    // The turn restarts, so the Mana and the summons that its AP paid for are removed.
    const models = step.models
      .filter((model) => !model.paid)
      .map((model) => ({ ...model, mana: 0 }));
    Object.assign(step, { meFirst: side === "me", stratagems: [], models });
    applyUpkeep(setup, step);
    return step.meFirst ? "You go first" : "They go first";
  },
  next(context) {
    const { setup, step } = context;
    if (step.over || selectors.isLastTurn(step)) return GAME_ACTIONS.finish(context);
    step.turn += 1;
    if (selectors.isMyTurn(step)) {
      step.stratagems = [];
      for (const model of step.models) {
        model.states = model.states.filter((id) => !selectors.getState(setup, id).lapses);
      }
    }
    applyUpkeep(setup, step);
    step.due = step.models.flatMap((model) =>
      selectors
      .listStates(setup, model)
      .filter((state) => state.strategic)
      .map((state) => [model.id, state.id]),
    );
    return "New turn, AP refilled";
  },
  stratagem({ setup, step }, name) {
    if (step.stratagems.some((stratagem) => stratagem.name === name)) {
      step.stratagems = step.stratagems.filter((stratagem) => stratagem.name !== name);
      return `${name} ended`;
    }
    const stratagemToUse = selectors
      .findCommander(setup, step)
      ?.stratagems.find((stratagem) => stratagem.name === name);
    if (!stratagemToUse || !selectors.countRemainingStratagemUses(setup, step)) return undefined;
    step.stratagems.push(stratagemToUse);
    return `${name} used`;
  },
  tribe({ step }, name) {
    step.tribe = name;
    return `Tribe: ${name}`;
  },
  finish({ step }) {
    if (step.over) return undefined;
    step.over = true;
    return "Game ended";
  },
  restart({ setup, step }) {
    delete step.theirs;
    Object.assign(step, createGameState(setup), { rounds: step.rounds, mostVp: step.mostVp });
    return "Game restarted";
  },
};

// The opponent's models: the view model of their tab, and its actions. `step.theirs` maps a party
// code to its models' counters.
import { makeUniqueName } from "./selectors.js";
import { buildStatGroups } from "./tiles.js";
import { regainHp, takeWound } from "./wounds.js";

const getGameModel = (opponent, model) =>
  opponent[model.summoned ? "summons" : "pieces"][model.piece];

function createModelState(gameModel, fields) {
  const { name, hp, bonus_hp: bonus } = gameModel;
  return { name, hp, bonus, mounted: Boolean(gameModel.mounted), dead: false, ...fields };
}

function listModels(opponent, step) {
  return (
    step.theirs?.[opponent.code] ??
    opponent.pieces.map((gameModel, id) => createModelState(gameModel, { id, piece: id }))
  );
}

const hasSameName = (first, second) => first.name === second.name;
const hasSameProfile = (first, second) => first.profile === second.profile;

/** Return a new state for `gameModel`, with the Wounds that `model` has taken as `oldGameModel`. */
function copyWounds(model, oldGameModel, gameModel, fields) {
  const isDown = model.dead || model.hp === 0;
  const wounds = oldGameModel.hp - model.hp;
  const mountWounds = oldGameModel.bonus_hp - model.bonus;
  const isMounted =
    Boolean(gameModel.mounted) && !isDown && (model.mounted || !oldGameModel.mounted);
  return createModelState(gameModel, {
    hp: isDown ? 0 : Math.max(1, gameModel.hp - wounds),
    bonus: Math.max(0, gameModel.bonus_hp - mountWounds),
    mounted: isMounted,
    dead: model.dead,
    ...fields,
  });
}

/**
 * Return `step` with `previous` replaced by `opponent`. Models in both parties keep their counters.
 */
export function copyCounters(step, previous, opponent) {
  const previousModels =
    previous && previous.code !== opponent.code && step.theirs?.[previous.code];
  if (!previousModels) return step;
  const unmatched = previousModels.filter((model) => !model.summoned);
  const models = opponent.pieces.map((gameModel, id) =>
    createModelState(gameModel, { id, piece: id }),
  );
  const matched = new Set();
  // By name first, since a nickname tells two copies of one profile apart.
  for (const isMatch of [hasSameName, hasSameProfile]) {
    for (const [id, gameModel] of opponent.pieces.entries()) {
      const index = matched.has(id)
        ? -1
        : unmatched.findIndex((model) => isMatch(getGameModel(previous, model), gameModel));
      if (index < 0) continue;
      const [model] = unmatched.splice(index, 1);
      models[id] = copyWounds(model, getGameModel(previous, model), gameModel, { id, piece: id });
      matched.add(id);
    }
  }
  for (const model of previousModels.filter(({ summoned }) => summoned)) {
    const index = opponent.summons.findIndex((gameModel) =>
      hasSameName(getGameModel(previous, model), gameModel),
    );
    if (index >= 0) models.push({ ...model, id: models.length, piece: index });
  }
  if (!matched.size) return step; // an unrelated party keeps its own counters
  return { ...step, theirs: { ...step.theirs, [opponent.code]: models } };
}

/** Wrap `change(opponent, models, value)` as a game action. */
const createPartyAction =
  (change) =>
  ({ setup: { opponent }, step }, value) => {
    if (!opponent) return undefined;
    const models = listModels(opponent, step);
    step.theirs = { ...step.theirs, [opponent.code]: models };
    return change(opponent, models, Number(value));
  };

const createModelAction = (change) =>
  createPartyAction((opponent, models, id) => {
    const model = models.find((candidate) => candidate.id === id);
    const message =
      model && change({ opponent, models, model, gameModel: getGameModel(opponent, model) });
    return message && `Their ${model.name}: ${message}`;
  });

function removeModel({ models, model }) {
  models.splice(models.indexOf(model), 1);
  return "removed";
}

function markDown(context, isDead) {
  const { opponent, model, gameModel } = context;
  if (model.summoned && gameModel.vanishes) return removeModel(context);
  Object.assign(model, { mounted: false, dead: isDead });
  return isDead ? opponent.dead : gameModel.falls;
}

export const OPPONENT_ACTIONS = {
  woundTheirs: createModelAction(
    (context) =>
    !context.model.dead &&
    takeWound(context.model, context.gameModel, {
      down: !context.model.hp,
      fall: () => markDown(context, !context.gameModel.falls),
      die: () => markDown(context, true),
    }),
  ),
  healTheirs: createModelAction(({ model, gameModel }) => {
    model.dead = false;
    return regainHp(model, gameModel);
  }),
  rideTheirs: createModelAction(({ model, gameModel }) => {
    if (!gameModel.mounted || model.hp === 0) return undefined;
    model.mounted = !model.mounted;
    return model.mounted ? "mounted" : "dismounted";
  }),
  dismissTheirs: createModelAction(removeModel),
  placeTheirs: createPartyAction((opponent, models, index) => {
    const gameModel = opponent.summons[index];
    if (!gameModel) return undefined;
    const name = makeUniqueName(models, gameModel.name);
    const id = Math.max(...models.map((other) => other.id)) + 1;
    models.push(createModelState(gameModel, { id, name, piece: index, summoned: true }));
    return `They summoned ${name}`;
  }),
};

function buildRowView(opponent, model) {
  const gameModel = getGameModel(opponent, model);
  const card = model.mounted ? gameModel.mounted : gameModel.on_foot;
  const hp = model.hp + (model.mounted ? model.bonus : 0);
  const maxHp = gameModel.hp + (model.mounted ? gameModel.bonus_hp : 0);
  const downLabel = model.dead ? opponent.dead : model.hp === 0 && gameModel.falls;
  return {
    key: model.id,
    name: model.name,
    about: downLabel || (model.mounted ? `On ${gameModel.mount}` : ""),
    mood: [downLabel && "fallen", hp < maxHp && "hurt"].filter(Boolean).join(" "),
    statGroups: buildStatGroups(card.stats),
    card: card.html,
    counted: gameModel.hp,
    hp,
    hpSuffix: `/${maxHp}`,
    dead: model.dead,
    isAtMaxHp: hp >= maxHp,
    ride: gameModel.mounted && !downLabel ? (model.mounted ? "Dismount" : "Mount") : "",
    summoned: model.summoned,
  };
}

export function buildOpponentView({ opponent, code }, step) {
  const models = opponent ? listModels(opponent, step) : [];
  return {
    opponent,
    heading: opponent &&
      (opponent.title.includes(opponent.side)
        ? opponent.title
        : `${opponent.title} · ${opponent.side}`),
    cautions: (opponent?.cautions ?? []).map(([text, detail], key) => ({ key, text, detail })),
    cautioned: opponent?.cautions.length,
    models: models.map((model) => buildRowView(opponent, model)),
    summons: (opponent?.summons ?? []).map((gameModel, key) => ({
      key,
      name: gameModel.name,
      card: gameModel.on_foot.html,
    })),
    anySummons: opponent?.summons.length,
    adding: opponent ? "Replace their party" : "Add their party",
    oddsQuery: new URLSearchParams({ mine: code, theirs: opponent?.code ?? "" }),
  };
}

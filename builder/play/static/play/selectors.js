// Read-only queries on a game. `setup` is the server's payload, and `step` is one history entry.

/** Return the static data of `model`. A summon's is in its caster's `calls`. */
export function getGameModel(setup, model) {
  return model.caster === null ? setup.pieces[model.id] : getSummonOption(setup, model).piece;
}

const getSummonOption = (setup, model) => setup.pieces[model.caster].calls[model.call];

export const getStance = (setup, model) =>
  getGameModel(setup, model)[model.mounted ? "mounted" : "on_foot"];

export const getState = (setup, id) => setup.states.find((state) => state.id === id);

export const listStates = (setup, model) => model.states.map((id) => getState(setup, id));

export const isDown = (setup, model) => listStates(setup, model).some((state) => state.down);

export const isDead = (setup, model) => model.states.includes(setup.dead);

export const findModel = (step, id) => step.models.find((model) => model.id === id);

/** Return `baseName`, with a numeric suffix if one of `models` already has that name. */
export function makeUniqueName(models, baseName) {
  let name = baseName;
  for (let suffix = 2; models.some((other) => other.name === name); suffix++)
    name = `${baseName} ${suffix}`;
  return name;
}

export const isMyTurn = (step) => (step.turn % 2 === 0) === step.meFirst;

export const getRound = (step) => Math.floor(step.turn / 2) + 1;

export const isLastTurn = (step) => step.turn + 1 >= step.rounds * 2;

export function countAliveModels(setup, step) {
  return step.models.filter((model) => model.caster === null && !isDown(setup, model)).length;
}

export function getStamina(setup, model) {
  const { stamina } = getStance(setup, model);
  if (stamina === null) return null;
  return Math.max(
    0,
    listStates(setup, model).reduce((sum, state) => sum + state.stamina, stamina),
  );
}

export function computeMaxAp(setup, step, model) {
  return (getStamina(setup, model) ?? 0) * (isMyTurn(step) ? 1 : getStance(setup, model).reactive);
}

/** The Strategic Phase lasts until the Active player spends an AP. */
export const isStrategicPhase = (step) => isMyTurn(step) && !step.tactical;

export function isImmune(setup, model, id) {
  return (
    getStance(setup, model).immune.includes(id) ||
    listStates(setup, model).some((state) => state.bars.includes(id))
  );
}

/** Return the Mana cost of `summonOption`, with the discounts of the active Stratagems. */
export function computeManaCost(setup, step, caster, summonOption) {
  const activeDiscounts = setup.command.flatMap(({ discounts, left_out }) =>
    discounts.filter((discount) => {
      const activeStratagem = step.stratagems.find(({ name }) => name === discount.stratagem);
      return (
        activeStratagem &&
        summonOption.by_spell &&
        !(activeStratagem.type === "authority" && left_out.includes(caster.name))
      );
    }),
  );
  return Math.max(
    0,
    summonOption.mana - Math.max(0, ...activeDiscounts.map((discount) => discount.by)),
  );
}

/** In the first turn a summon may be placed whoever goes first, as some start on the field. */
export const canPlaceSummon = (step) => isMyTurn(step) || step.turn === 0;

/** Return each upgrade that can be passed to a summon, with its `id` and its `buyer`. */
export function listSummonUpgrades(setup) {
  return setup.pieces.flatMap(({ gifts }, buyer) =>
    gifts.map((gift, copy) => ({ ...gift, buyer, id: `${buyer}.${copy}` })),
  );
}

/** Return an upgrade that `model` could receive now, preferably from its own caster. */
export function findAvailableUpgrade(setup, step, model) {
  if (model.caster === null || model.gift || isDown(setup, model)) return undefined;
  const unassigned = listSummonUpgrades(setup).filter(
    ({ id, buyer }) =>
    !isDown(setup, findModel(step, buyer)) && !step.models.some((other) => other.gift === id),
  );
  return unassigned.find(({ buyer }) => buyer === model.caster) ?? unassigned[0];
}

export function sumSummonTiers(setup, step, caster) {
  return step.models
    .filter((model) => model.caster === caster.id && !isDead(setup, model))
    .reduce((sum, model) => sum + getSummonOption(setup, model).tier, 0);
}

export function isAtSummoningLimit(setup, step, caster) {
  return sumSummonTiers(setup, step, caster) >= (getStamina(setup, caster) ?? Infinity);
}

export function canMount(setup, model) {
  return !listStates(setup, model).some((state) => state.bars_mounting);
}

/** Return the entry of `setup.command` whose model may use Stratagems now, if any. */
export function findCommander(setup, step) {
  return setup.command.find(({ model, while_down, stands_in }) => {
    const isEligible = !stands_in || findModel(step, setup.command[0].model).states.includes(stands_in);
    return isEligible && (while_down || !isDown(setup, findModel(step, model)));
  });
}

export function countRemainingStratagemUses(setup, step) {
  const command = findCommander(setup, step);
  if (!command || !isMyTurn(step) || step.over) return 0;
  return Math.max(0, Math.min(command.uses, command.stratagems.length) - step.stratagems.length);
}

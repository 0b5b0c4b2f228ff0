// The view model of one model's tile.
import * as selectors from "./selectors.js";
import { buildStepperValues } from "./dom.js";

// As in catalogue/stat_groups.py. A stored game has its stats in one list.
const GROUP_START_STATS = ["OFF", "T"];

export function buildStatGroups(stats, meanings = {}) {
  const groups = [];
  for (const [name, value] of stats) {
    if (!groups.length || GROUP_START_STATS.includes(name)) groups.push({ key: name, stats: [] });
    groups.at(-1).stats.push({ key: name, value, meaning: meanings[name] });
  }
  return groups;
}

export function buildTileView(setup, step, model) {
  const gameModel = selectors.getGameModel(setup, model);
  const stamina = selectors.getStamina(setup, model);
  const isDown = selectors.isDown(setup, model);
  const isDead = selectors.isDead(setup, model);
  const hp = model.hp + (model.mounted ? model.bonus : 0);
  const maxHp = gameModel.hp + (model.mounted ? gameModel.bonus_hp : 0);
  const limitSuffix =
    stamina === null ? "" : ` ${selectors.sumSummonTiers(setup, step, model)}/${stamina}`;
  const marks = listMarks(setup, step, model);
  const { card, attack } = selectors.getStance(setup, model);
  const ap = isDown ? 0 : model.ap; // `model.ap` is retained, in case it is healed this turn
  const maxAp = Math.max(ap, model.refill); // a State entered after Upkeep does not change it
  const showsMana = !isDown && (model.mana > 0 || gameModel.spends_mana);
  const availableUpgrade = selectors.findAvailableUpgrade(setup, step, model);
  const canConvert = gameModel.makes_mana && showsMana;
  const isSummoned = model.caster !== null;
  const flags = {
    down: isDown,
    dead: isDead,
    summoned: isSummoned,
    hurt: hp < maxHp,
    spent: !ap,
    crowded: canConvert,
  };
  return {
    key: model.id,
    name: model.name,
    photo: gameModel.on_foot.card.photo,
    about: describeModel(setup, step, model, gameModel),
    leads: (selectors.findCommander(setup, step) ?? setup.command[0])?.model === model.id,
    mood: Object.keys(flags)
      .filter((flag) => flags[flag])
      .join(" "),
    attack: !isDown && attack?.name,
    attackValues: attack?.values.map((value) => value.join("\u00a0")).join(" · "),
    statGroups: buildStatGroups(card.stats, setup.stat_meanings),
    ...buildStepperValues("hp", hp, {
      isVisible: gameModel.hp,
      suffix: `/${maxHp}`,
      isAtMin: isDead,
      isAtMax: isDead || hp >= maxHp,
    }),
    ...buildStepperValues("ap", ap, {
      isVisible: stamina !== null,
      suffix: `/${maxAp}`,
      isAtMax: isDown,
    }),
    ...buildStepperValues("mana", model.mana, { isVisible: showsMana }),
    converts: canConvert,
    noConvert: !model.ap || !selectors.isMyTurn(step),
    summoning: gameModel.calls.length && !isDown ? `Summon${limitSuffix}` : "",
    ride: gameModel.mounted && !isDown && (model.mounted ? "Dismount" : "Mount"),
    noRide: !model.mounted && !selectors.canMount(setup, model),
    summoned: isSummoned,
    offered: availableUpgrade && `Give it ${availableUpgrade.name}`,
    gifts: selectors
      .listSummonUpgrades(setup)
      .filter(({ id }) => id === model.gift)
      .map((gift) => ({
        key: gift.id,
        name: gift.name,
        reminder: `From ${setup.pieces[gift.buyer].name}. ${gift.reminder}`,
        takeBack: `Take back ${gift.name}`,
      })),
    gifted: model.gift,
    recovers: isDown && !isDead && setup.recovered,
    marks,
    marked: marks.length,
  };
}

function describeModel(setup, step, model, gameModel) {
  const bonus = gameModel.bonus_hp ? `, bonus HP ${model.bonus}/${gameModel.bonus_hp}` : "";
  return [
      gameModel.mounted && (model.mounted ? `On ${gameModel.mount}${bonus}` : "On foot"),
      model.caster !== null && `Summoned by ${setup.pieces[model.caster].name}`,
      setup.tribes.find((tribe) => tribe.name === step.tribe && tribe.members.includes(model.id))
      ?.name,
    ]
    .filter(Boolean)
    .join(" · ");
}

function listMarks(setup, step, model) {
  const buildMark = ({ id, name, reminder }, canEnd) => ({
    key: id,
    name,
    reminder,
    endable: canEnd,
    end: `End ${name}`,
  });
  if (selectors.isDead(setup, model))
    return [buildMark(selectors.getState(setup, setup.dead), true)];
  const marks = selectors.listStates(setup, model).map((state) => buildMark(state, true));
  const isPanicked =
    step.broken &&
    !selectors.isDown(setup, model) &&
    !selectors.isImmune(setup, model, setup.morale.state);
  if (isPanicked && !model.states.includes(setup.morale.state)) {
    marks.push(buildMark(selectors.getState(setup, setup.morale.state), false));
  }
  return marks;
}

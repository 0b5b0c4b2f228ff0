// The view models of the bottom sheets. A builder returns nothing if its model has been removed.
import * as selectors from "./selectors.js";
import { buildStepperValues } from "./dom.js";
import { buildScoreView } from "./scoreboard.js";

export const SHEET_BUILDERS = {
  card: (setup, step, model) =>
    model && {
      name: model.name,
      card: selectors.getStance(setup, model).card.html,
    },
  states: (setup, step, model) => model && buildStatesView(setup, step, model),
  summons: (setup, step, model) => model && buildSummonsView(setup, step, model),
  stratagems: buildStratagemsView,
  tribes: (setup, step) => ({
    tribes: setup.tribes.map((tribe) => ({
      ...tribe,
      key: tribe.name,
      on: tribe.name === step.tribe,
    })),
  }),
  score: buildScoreView,
  clear: () => ({}),
};

function buildStatesView(setup, step, model) {
  const gameModel = selectors.getGameModel(setup, model);
  const holdsMana = gameModel.has_mana && !selectors.isDown(setup, model);
  return {
    name: model.name,
    states: setup.states.map((state) => {
      const isActive = model.states.includes(state.id);
      return {
        ...state,
        key: state.id,
        on: isActive,
        immune: !isActive && selectors.isImmune(setup, model, state.id),
      };
    }),
    // A caster whose tile has no Mana row may still gather some for an ally or a Stratagem.
    spareMana: holdsMana && gameModel.spends_mana === false,
    ...buildStepperValues("mana", model.mana),
    converts: gameModel.makes_mana,
    noConvert: !model.ap || !selectors.isMyTurn(step),
  };
}

function buildSummonsView(setup, step, caster) {
  const [limit, isAtLimit] = [
    selectors.getStamina(setup, caster),
    selectors.isAtSummoningLimit(setup, step, caster),
  ];
  const isDown = selectors.isDown(setup, caster);
  const limitText = `Summoning Limit: ${selectors.sumSummonTiers(setup, step, caster)} of ${limit} used.`;
  return {
    standing: `${caster.name} has ${caster.mana} Mana. ${limit === null ? "" : limitText}`,
    calls: selectors.getGameModel(setup, caster).calls.map((summonOption, key) => {
      const price = selectors.computeManaCost(setup, step, caster, summonOption);
      const obstacle =
        (!selectors.isMyTurn(step) && "Only in your turn") ||
        (isAtLimit && "Limit reached") ||
        (caster.mana < price && `Needs ${price} Mana`);
      return {
        key,
        name: summonOption.piece.name,
        about: `Tier ${summonOption.tier} · ${price} Mana${price < summonOption.mana ? `, down from ${summonOption.mana}` : ""}`,
        reminder: summonOption.reminder && `${summonOption.spell}: ${summonOption.reminder}`,
        card: summonOption.piece.on_foot.card.html,
        pay: obstacle || `Pay ${price} Mana`,
        off: obstacle || isDown,
        noPlace: isDown || !selectors.canPlaceSummon(step),
      };
    }),
  };
}

function buildStratagemsView(setup, step) {
  const command = selectors.findCommander(setup, step);
  const displayedCommand = command ?? setup.command[0];
  if (!displayedCommand) return undefined;
  const remainingUses = selectors.countRemainingStratagemUses(setup, step);
  return {
    standing: describeCommand(setup, step, command, remainingUses),
    leftOut: displayedCommand.left_out.join(", "),
    stratagems: displayedCommand.stratagems.map((stratagem) => {
      const isActive = step.stratagems.some(
        (activeStratagem) => activeStratagem.name === stratagem.name,
      );
      return { ...stratagem, key: stratagem.name, on: isActive, off: !isActive && !remainingUses };
    }),
  };
}

function describeCommand(setup, step, command, remainingUses) {
  if (!command) return `None while ${setup.pieces[setup.command[0].model].name} is down.`;
  const { name } = setup.pieces[command.model];
  const subject = command.stands_in ? `${name}, standing in,` : name;
  if (!command.stratagems.length) return `${subject} has no Stratagems.`;
  if (remainingUses) return `${subject} may use ${remainingUses} in this Strategic Phase.`;
  return `${subject} may use more in your next Strategic Phase.`;
}

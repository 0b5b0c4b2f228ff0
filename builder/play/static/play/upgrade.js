// Upgrade a game that an earlier release stored. No other module knows an earlier format.
import { computeMaxAp, isDown } from "./selectors.js";

const VERSION = 2; // must match the version in serializers.py

/** Return `storedGame` in the current format, or null if it is empty or from a later release. */
export function upgradeGame(storedGame) {
  const version = storedGame.setup?.version;
  if (version !== 1 && version !== VERSION) return null;
  // The version does not tell: release 1.1.0 stored a game from 1.0.0 as version 2, without adding
  // its missing fields. Neither release wrote `photos`.
  if ("photos" in storedGame.setup) return { ...storedGame };
  const setup = upgradeSetup(storedGame.setup);
  const history = storedGame.history.map((step) => upgradeStep(setup, step));
  return { ...storedGame, setup, history };
}

function upgradeSetup(setup) {
  return {
    photos: {},
    code: "",
    edition: "",
    stat_meanings: {},
    quest: null,
    opponent: null,
    schemes: [],
    deck: null,
    drawn: [],
    scheme: null,
    me_first: true,
    record_url: null, // version 1 does not identify the party, so its result is not recorded
    return_url: null,
    ...setup,
    version: VERSION,
    pieces: setup.pieces.map((gameModel) => upgradeGameModel(setup, gameModel)),
    states: setup.states.map((state) => ({ dismounts: false, lapses: false, bars: [], ...state })),
    command: setup.command.map((commander) => ({ discounts: [], ...commander })),
  };
}

function upgradeGameModel(setup, gameModel) {
  return {
    spends_mana: gameModel.has_mana,
    gifts: [],
    ...gameModel,
    on_foot: upgradeStance(setup, gameModel.on_foot),
    mounted: gameModel.mounted && upgradeStance(setup, gameModel.mounted),
    calls: gameModel.calls.map((summonOption) => ({
      by_spell: false,
      ...summonOption,
      piece: upgradeGameModel(setup, summonOption.piece),
    })),
  };
}

function upgradeStance(setup, { fearless, ...stance }) {
  return {
    immune: fearless && setup.morale ? [setup.morale.state] : [],
    attack: null,
    ...stance,
    card: { photo: "", ...stance.card },
  };
}

function upgradeStep(setup, step) {
  const createSideScore = (vp) => ({ ticks: [], scheme: null, adjusted: vp });
  const estimateRefill = (model) => (isDown(setup, model) ? 0 : computeMaxAp(setup, step, model));
  return {
    key: null,
    tactical: true,
    sides: { my: createSideScore(step.myVp), their: createSideScore(step.theirVp) },
    ...step,
    models: step.models.map((model) => ({ refill: estimateRefill(model), ...model })),
  };
}

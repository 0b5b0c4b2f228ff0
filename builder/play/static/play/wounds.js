// How HP are lost and regained, for the models of both sides.

/**
 * Apply one Wound and return a message. `fall` and `die` mark the model, and return their message.
 */
export function takeWound(model, gameModel, { down, fall, die }) {
  if (down) return die();
  if (model.mounted && model.bonus) {
    model.bonus -= 1;
    return `${gameModel.mount} takes the Wound`;
  }
  model.hp -= 1;
  return model.hp ? "1 Wound" : fall();
}

/**
 * Restore 1 HP to the rider, or else to the mount. Return a message, or undefined if both are full.
 */
export function regainHp(model, gameModel) {
  if (model.hp < gameModel.hp) model.hp += 1;
  else if (model.mounted && model.bonus < gameModel.bonus_hp) model.bonus += 1;
  else return undefined;
  return "healed 1 HP";
}

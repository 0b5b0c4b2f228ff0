from django import template

from builder.printing.options import PRINT_CHOICES, get_card_options

register = template.Library()


@register.inclusion_tag("printing/_paper_select.html", takes_context=True)
def paper_select(context: template.RequestContext) -> dict[str, object]:
    """Render the form field `paper`, set to the paper size that this browser last chose."""
    return {"papers": PRINT_CHOICES["paper"], "chosen": get_card_options(context.request).paper}

"""`{% medallion faction %}` and `{% model_face profile catalogue photo %}`."""

from django import template

from builder.catalogue.heraldry import render_medallion, render_model_face

register = template.Library()
register.simple_tag(render_medallion, name="medallion")
register.simple_tag(render_model_face, name="model_face")

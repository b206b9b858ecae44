"""The back end that writes models as Modelica.

Model classes come in, and the text of one Modelica package goes out. It may import `models`, the
translator and the modules of `fmus`, and no other back end.
"""

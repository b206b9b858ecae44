package Parts "What scenarios are made of"
  constant Real never = 1e30 "A time that no run reaches";

  function onGrid "The first multiple of the step that is not before t"
    input Real t;
    input Real step;
    output Real result;
  algorithm
    result := step * ceil(t / step - 1e-4);
  end onGrid;

  function ramp
    input Real t;
    input Real origin;
    input Real goal;
    input Real start;
    input Real length;
    output Real result;
  algorithm
    result := goal;
    if t < start + length then
      result := origin + (t - start) / length * (goal - origin);
    end if;
  end ramp;

  block Edge "y rises when u does, as far as a look at each multiple of the step can tell"
    parameter Real step(unit="s");
    input Boolean u;
    output Boolean y(start=false, fixed=true);
  protected
    discrete Real look(start=0, fixed=true);
    Boolean seen;
  initial equation
    pre(u) = u;
    pre(seen) = u;
  equation
    when change(u) then
      look = onGrid(time, step);
    end when;
    when time >= pre(look) and pre(u) <> pre(seen) then
      seen = pre(u);
      y = pre(u);
    end when;
  end Edge;

  block Held "u has been true for the span, or since the start"
    parameter Real span(unit="s");
    input Boolean u;
    output Boolean y;
  protected
    discrete Real ripe(start=-1, fixed=true);
  equation
    when u then
      ripe = time + span;
    end when;
    y = u and time >= ripe;
  end Held;

  block Mean "The mean of u over the span, or since the start"
    parameter Real span(unit="s");
    input Real u;
    output Real y;
  protected
    Real total(start=0, fixed=true);
  equation
    der(total) = u;
    y = if noEvent(time > 0) then (total - delay(total, span)) / min(time, span) else u;
  end Mean;

  block Table "A course over time. At a repeated time the later row counts."
    parameter Real rows[:, 2] "Times and values";
    parameter Boolean interpolated = true;
    output Real y;
  protected
    Integer row(start=1, fixed=true);
    discrete Real start(start=0, fixed=true);
    discrete Real next(start=0, fixed=true);
    discrete Real value(start=0, fixed=true);
    discrete Real slope(start=0, fixed=true);
  equation
    when {initial(), time >= pre(next)} then
      (row, start, next, value, slope) = stretch(rows, pre(row), time, interpolated);
    end when;
    y = value + slope * (time - start);
  end Table;

  function stretch "The straight stretch of a table that a time lies in"
    input Real rows[:, 2];
    input Integer first "The row from which to search";
    input Real t;
    input Boolean interpolated;
    output Integer row;
    output Real start;
    output Real next;
    output Real value;
    output Real slope;
  algorithm
    row := first;
    next := rows[row, 1];
    while next <= t loop
      next := if row < size(rows, 1) then rows[row + 1, 1] else never;
      row := if next <= t then row + 1 else row;
    end while;
    start := rows[row, 1];
    value := rows[row, 2];
    slope := 0;
    if interpolated and start < next and next < never then
      slope := (rows[row + 1, 2] - value) / (next - start);
    end if;
  end stretch;

  block Fault "What a faulty connection makes of u"
    RealInput u;
    input Real gain = 1;
    input Real offset = 0;
    input Real quantisation = 0;
    input Boolean freeze = false;
    output Real y;
  protected
    Real distorted = gain * u + offset;
    Real rounded;
    discrete Real held(start=0, fixed=true);
  equation
    rounded = if quantisation > 0
      then quantisation * noEvent(floor(distorted / quantisation + 0.5)) else distorted;
    when freeze then
      held = pre(rounded);
    end when;
    y = if freeze then held else rounded;
  end Fault;
end Parts;

// What vega-interpreter imports from vega-util, which Vega's own bundle already holds.
export const { ascending, isString, DisallowedObjectProperties } = vega;

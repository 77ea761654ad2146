/** Okabe and Ito's palette, whose colours stay apart for colour-blind readers and show on grey. */
export const COLOURS = {
  sky: "#56b4e9",
  orange: "#e69f00",
  green: "#00b887",
  yellow: "#f0e442",
  blue: "#2b8fd6",
  vermilion: "#f0640f",
  purple: "#cc79a7",
  grey: "#999999",
  white: "#ffffff",
} as const;

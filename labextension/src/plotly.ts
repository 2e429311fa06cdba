// A bundle of its own, fetched when the first chart of a page is shown.
export { default } from "plotly.js-basic-dist-min";

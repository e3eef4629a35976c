// Mounts the lesson's player, which requests frames from the server and reports where it pauses.

import { createHtml } from "../../../w2v_core/common/js/dom.js";
import { Player } from "../../../w2v_core/teaching/player/player.js";
import { defineComponent, fitToWindow } from "../../components/scripts.js";

function mount({ data: { plan, frameBatch, initialPosition, errorMessage }, parentElement, setStateValue }) {
  const element = parentElement.querySelector(".lesson") ??
    parentElement.appendChild(createHtml("div", { class: "lesson drawn" }));
  const player = element.player ?? new Player(element);
  player.onPause = (position) => setStateValue("position", { key: plan.key, ...position });
  const requestFrames = (first, stride) => setStateValue("request", { key: plan.key, first, stride, time: Date.now() });
  player.loadLesson(plan, frameBatch, { requestFrames, initialPosition, errorMessage });
  return fitToWindow(element);
}

export default defineComponent(mount);

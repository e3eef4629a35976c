// Entry point of the exported lesson: recorded animations, and a list to select one.

import { Player } from "./player.js";

const compressed = Uint8Array.from(atob(document.getElementById("recordings").textContent), (character) => character.charCodeAt(0));
const recordings = await new Response(new Blob([compressed]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
const player = new Player(document.querySelector("main")), modelSelect = document.querySelector("select");
modelSelect.append(...recordings.map(({ plan }) => new Option(plan.title)));
modelSelect.ariaLabel = recordings[0].plan.strings.model;
const showRecording = (recording) => player.loadLesson(recording.plan, recording, { errorMessage: recording.errorMessage });
modelSelect.onchange = () => showRecording(recordings[modelSelect.selectedIndex]);
showRecording(recordings[0]);

"use strict";

const element = (id) => document.getElementById(id);
const degrees = (angle) => `${angle > 0 ? "+" : ""}${angle.toFixed(1)}°`;

function addCell(row, text, span = 1) {
  Object.assign(row.insertCell(), { textContent: text, colSpan: span });
}

function showFaces(faces) {
  const table = element("faces");
  table.replaceChildren();
  if (!faces.length) addCell(table.insertRow(), "No face in view", 5);
  for (const face of faces.sort((a, b) => a.track_id - b.track_id)) {
    const row = table.insertRow();
    addCell(row, `#${face.track_id ?? ""}`);
    if (face.gaze) {
      addCell(row, degrees(face.gaze.pitch_deg));
      addCell(row, degrees(face.gaze.yaw_deg));
      addCell(row, `±${face.gaze.uncertainty_deg.toFixed(1)}°`);
    } else {
      addCell(row, face.status.replace("_", " "), 3);
    }
    addCell(row, `${(Math.hypot(...face.head.position_mm) / 1000).toFixed(2)} m`);
  }
}

function showState(text, className) {
  Object.assign(element("state"), { textContent: text, className });
}

// The next frame is asked for only after the last is shown, so a slow link drops frames.
async function watch() {
  let serial = "";
  for (;;) {
    try {
      const frame = await (await fetch(`frame?after=${serial}`)).json();
      if (!frame) {
        showState("waiting for frames", "stalled");
        continue;
      }
      serial = frame.serial;
      element("view").src = `data:image/jpeg;base64,${frame.jpeg}`;
      element("source").textContent = frame.source;
      element("rate").textContent = `${frame.rate.toFixed(1)} frames/s`;
      showFaces(frame.faces);
      showState("live", "live");
      await new Promise(requestAnimationFrame); // which also pauses a hidden tab
    } catch {
      showState("disconnected", "stalled");
      await new Promise((resume) => setTimeout(resume, 1000));
    }
  }
}

watch();

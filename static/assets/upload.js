// Sends a file as the raw body of a request, so that no copy of it is held in memory at either end.

function upload(zone, file) {
  if (!file) return;
  const bar = zone.querySelector("progress");
  const say = (message, problem) => {
    const status = zone.querySelector("[role=status]");
    status.textContent = message;
    status.className = problem ? "notice problem" : "";
    bar.hidden = Boolean(problem);
  };
  const request = new XMLHttpRequest();
  request.open("PUT", `/api/datasets?name=${encodeURIComponent(file.name)}`);
  request.responseType = "json";
  request.upload.onprogress = (event) => (bar.value = event.loaded / event.total);
  request.upload.onload = () => say(`Reading ${file.name}…`);
  request.onerror = () => say("The upload was cut off, and nothing was stored. Check the connection and the file's size.", true);
  request.onload = () => {
    if (request.status === 200) go(zone.dataset.then + request.response.id);
    else say(request.response?.detail ?? "The upload failed, and nothing was stored. Try again.", true);
  };
  say(`Uploading ${file.name}…`);
  request.send(file);
}

document.addEventListener("click", (event) => {
  const zone = event.target.closest(".drop-zone button")?.closest(".drop-zone");
  if (!zone) return;
  const picker = Object.assign(document.createElement("input"), { type: "file" });
  picker.onchange = () => upload(zone, picker.files[0]);
  picker.click();
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    // A file dropped anywhere on a page with a zone is meant for it.
    const zone = event.target.closest(".drop-zone") ?? document.querySelector(".drop-zone");
    if (!zone) return;
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name === "drop") upload(zone, event.dataTransfer.files[0]);
  });
}

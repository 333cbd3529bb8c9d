for (const button of document.querySelectorAll("[data-opens]")) {
  button.addEventListener("click", () => document.getElementById(button.dataset.opens).showModal());
}

for (const player of document.querySelectorAll(".player")) {
  const video = player.querySelector("video");
  // Only an open player loads, so that a page of many stays quick.
  const load = () => player.open && video.preload === "none" && ((video.preload = "metadata"), video.load());
  player.addEventListener("toggle", load);
  video.addEventListener("error", () => (player.querySelector(".note").hidden = false));
  video.addEventListener("loadedmetadata", () => player.style.setProperty("--seconds", video.duration));
  video.addEventListener("timeupdate", () => player.style.setProperty("--now", video.currentTime));
  for (const lane of player.querySelectorAll(".lane div")) {
    lane.addEventListener("click", (event) => {
      const { left, width } = lane.getBoundingClientRect();
      const there = (player.style.getPropertyValue("--seconds") * (event.clientX - left)) / width;
      video.currentTime = event.target.dataset.seconds ?? there;
    });
  }
  load();
}

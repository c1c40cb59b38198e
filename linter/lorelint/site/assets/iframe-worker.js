// A page opened from disk may not start a worker from a file, but may start one from text. The build
// puts the search worker's source in below. The theme fetches a stand-in of its own from the network
// unless it finds one with this file's name.
if (location.protocol === "file:") {
  window.Worker = class extends Worker {
    constructor() {
      super(URL.createObjectURL(new Blob(["SOURCE"], { type: "text/javascript" })));
    }
  };
}

- name: "the River Watch"
  purpose: "Sits up with the river every thaw, and rings the bell when it rises."
- name: "the Toll Court"
  purpose: "Takes a penny from every barge, and keeps the town chest."

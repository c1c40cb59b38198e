symbols:
  ⛵: the ferry
  🔔: the flood bell
  🌊: the river
  🌾: the barley
  🗝: the loft key
  🕯: mourning
  ⚖: a debt
watchers:
  time:
    🌙: night
    🌅: dawn
  mood:
    🌧: grieving
    ⚡: afraid
  location:
    🗼: tower
    ⚓: landing

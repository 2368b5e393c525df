// A timetable as a person picks it, { kind, time, weekday, day, minute }, to and from a cron line.
const DEFAULTS = { time: "09:00", weekday: "1", day: "1", minute: "0" };
const DAY_NAMES = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

export function toCron({ kind, time, weekday, day, minute }) {
  const [hours, minutes] = (time || DEFAULTS.time).split(":").map(Number);
  const days = { daily: "* * *", weekdays: "* * 1-5", weekly: `* * ${weekday}`, monthly: `${day} * *` };
  return kind === "hourly" ? `${Number(minute)} * * * *` : `${minutes} ${hours} ${days[kind]}`;
}

/** A line that no simpler kind can say is of the kind "cron". */
export function fromCron(line) {
  const plain = line.trim().toUpperCase().replace(/[A-Z]{3}/g, (name) => DAY_NAMES.indexOf(name));
  const [, minute, hour, day, weekday] = plain.match(/^([0-5]?\d) +([01]?\d|2[0-3]|\*) +(\S+) +\* +(\S+)$/) ?? [];
  const picked = { ...DEFAULTS, kind: "cron" };
  if (!minute) return picked;
  if (hour === "*") return day + weekday === "**" ? { ...picked, kind: "hourly", minute } : picked;
  picked.time = `${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
  if (day === "*" && weekday === "*") return { ...picked, kind: "daily" };
  if (day === "*" && weekday === "1-5") return { ...picked, kind: "weekdays" };
  if (day === "*" && /^[0-7]$/.test(weekday)) return { ...picked, kind: "weekly", weekday: String(weekday % 7) };
  if (weekday === "*" && /^([1-9]|1\d|2[0-8]|L)$/.test(day)) return { ...picked, kind: "monthly", day };
  return picked;
}

// What the server sends. Times are in seconds and frequencies in hertz.

type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>;

type View = { start: number; stop: number; low: number; high: number };
type Span = { filename: string; onset: number; offset: number; band: [number, number] | null };
/** A label, or with an empty verdict a guess. */
type Row = Span & { label: string; verdict: string; confidence: number | null; columns: Record<string, string> | null };
type Recording = { name: string; duration: number; rate: number; start: string | null; labels: number };
type ClassCounts = { label: string; yes: number; no: number; unsure: number; checked: number };
/** What is chosen in the form of a result. */
type Choices = Record<string, string | number | boolean | null | undefined>;
type Calibration = { full_scale: number; calibrator?: string; level?: number };

type Task = {
  id: number;
  kind: string;
  state: "running" | "done" | "failed" | "cancelled";
  stopping: boolean;
  stage: string;
  share: number | null;
  seconds_left: number | null;
  message: string;
  notices: string[];
};

type Scores = Record<"precision" | "recall" | "f1", number | null> & { intervals?: { f1: [number, number] | null } };

type Model = {
  name: string;
  made: string;
  classes: string[];
  has_detections: boolean;
};

type State = {
  project: string;
  card: {
    name: string;
    path: string;
    found: boolean;
    reading: { done: number; total: number } | null;
    recordings: number;
    seconds: number;
    channels: number;
    version: number;
  };
  answers: { revision: number; problem: string; edited: number; checked_for_all: number; classes: ClassCounts[] };
  settings: Record<"timezone" | "clock" | "name_time" | "model" | "detections", string> & {
    channel: number | null;
    /** By site, with "" for all the others. */
    calibration: Record<string, Calibration>;
  };
  tasks: Task[];
  can_train: boolean;
  models: Model[];
  tables: string[];
  detections: {
    version: string;
    count: number;
    recordings: number;
    needs_review: boolean;
    classes: { label: string; count: number }[];
  } | null;
  /** Whether the table of detections is still being read, or why it cannot be. */
  opening: boolean;
  unopened: string | null;
  thresholds: Record<string, number>;
  /** When each file in the project's results was written. */
  results: Record<string, number>;
  /** The kinds of result that were made from other answers or detections than the present ones. */
  outdated: string[];
  choices: Record<string, Choices | undefined>;
  indexed: boolean;
};

type Site = {
  site: string;
  recordings: number;
  hours: number;
  undated: number;
  days: Record<string, number>;
  gaps: [string, string][];
};

type Group = { name: string; share: number | null; sites: string[]; steady: boolean; examples: Row[] };

type Estimate = {
  detections: number;
  yes: number;
  no: number;
  unsure: number;
  precision: number | null;
  low: number | null;
  high: number | null;
  threshold: number | null;
  kept: number | null;
  advice: string;
};

type Agreement = Record<"detections" | "yes" | "found" | "no" | "repeated", number>;

type Saved = { revision: number | null };

interface Calls {
  state: State;
  sites: { sites: Site[]; failures: string[] };
  recordings: { total: number; rows: Recording[] };
  recording: Recording & { previous: string | null; next: string | null };
  events: { labels: Row[]; detections: Row[]; hidden: number; revision: number };
  change: Saved;
  undo: Saved;
  rename_class: Saved;
  delete_class: Saved;
  bring_labels: Saved & { rows: number; elsewhere: number; notes: string[] };
  verdicts: { revision: number; verdicts: string[] };
  labelled: Row[];
  search: Row[];
  groups: Group[];
  queue: Row[];
  precision: Estimate;
  result: { header: string[]; rows: string[][]; more: number; flags: Record<string, string> };
  calibrate: Saved & { ignored: string[] };
  validation: {
    scores: Record<string, Scores | undefined>;
    held_out: Record<string, number | undefined>;
    scarce: string[];
  };
  agreement: Record<string, Agreement | undefined>;
  highest: number | null;
  configure: null;
  set_threshold: null;
  find_card: null;
  read_card: null;
  bring_model: null;
  configure_card: null;
  index: null;
  explore: null;
  train: null;
  detect: null;
  bring_detections: null;
  make_result: null;
  cancel: null;
  dismiss: null;
}

interface Arrays {
  picture: View & { columns: number; rows: number; ready: number; duration: number; rate: number };
  sound: { rate: number; slowdown: number; gain: number; stop: number; last: boolean };
}

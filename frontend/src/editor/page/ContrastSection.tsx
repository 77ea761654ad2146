import type { Picture } from "../../viewer/pixels/picture";
import { CURVES, GAMMA_RANGE, brightness } from "../../viewer/pixels/tone";
import { DISPLAY, VIEWING } from "../commands/display";
import type { Editor } from "../editor";
import { KeyButton } from "./KeyButton";
import { pixelValue } from "./Readout";
import { Choices, Section, Slider } from "./controls";

const FLOAT_STEPS = 1000;
const SHORT_NAMES = { confocal: "confocal", split: "split", "dark-field": "dark", oct: "OCT" };

export function ChannelSection({ editor }: { editor: Editor }) {
  const { stage } = editor;
  const names = stage.pictures.map(({ tiles }) => SHORT_NAMES[tiles.channel.modality]);
  const together = names.length === 2 ? "side by side" : "all";
  return (
    <Section title="Channel" command={VIEWING.flipChannel}>
      <Choices
        label="Channel"
        choices={[...names, together]}
        chosen={stage.sideBySide ? together : names[stage.pictures.indexOf(stage.picture)]}
        onChoose={(name) => {
          stage.show(stage.pictures[names.indexOf(name)] ?? stage.picture);
          editor.prefer({ sideBySide: name === together });
        }}
      />
    </Section>
  );
}

export function ContrastSection({ editor }: { editor: Editor }) {
  const { stage } = editor;
  const { picture } = stage;
  const { tone } = picture;
  const { lowest, highest, sample_type: sampleType } = picture.tiles.channel;
  const end = (label: string, which: "black" | "white") => (
    <Slider
      label={label}
      range={[lowest, highest]}
      step={sampleType === "float32" ? (highest - lowest) / FLOAT_STEPS : 1}
      value={tone[which]}
      shown={pixelValue(tone[which], picture)}
      onChange={(value) => {
        picture.adjust({ [which]: value });
        stage.refresh();
      }}
    />
  );
  return (
    <Section
      title={stage.shown.length > 1 ? `${picture.name} contrast` : "Contrast"}
      command={DISPLAY.curve}
    >
      <Choices
        label="Brightness curve"
        choices={CURVES}
        chosen={tone.curve}
        onChoose={(curve) => editor.prefer({ curve })}
      />
      <Histogram picture={picture} />
      <div>
        {end("Black", "black")}
        {end("White", "white")}
        {tone.curve === "gamma" && (
          <Slider
            label="Gamma"
            range={GAMMA_RANGE}
            step={0.05}
            value={tone.gamma}
            shown={tone.gamma.toFixed(2)}
            onChange={(gamma) => editor.prefer({ gamma })}
          />
        )}
      </div>
      <div className="editor-pair">
        <KeyButton className="small" editor={editor} command={DISPLAY.autoContrast}>
          Auto
        </KeyButton>
        <KeyButton className="small" editor={editor} command={DISPLAY.fullRange}>
          Full range
        </KeyButton>
      </div>
    </Section>
  );
}

/** The image's values, under the curve that turns them into greys. */
function Histogram({ picture: { tone, tiles } }: { picture: Picture }) {
  const { histogram, lowest, highest } = tiles.channel;
  const bins = histogram.length;
  const tallest = Math.max(1, ...histogram);
  const bars = histogram.map((count) => `V${1 - Math.sqrt(count / tallest)}h1`).join("");
  const curve = Array.from({ length: 2 * bins + 1 }, (_, step) => {
    const value = lowest + ((highest - lowest) * step) / (2 * bins);
    return `${step / 2},${1 - brightness(tone, (value - tone.black) / (tone.white - tone.black))}`;
  });
  return (
    <svg
      className="editor-histogram"
      viewBox={`0 0 ${bins} 1`}
      preserveAspectRatio="none"
      aria-hidden
    >
      <path d={`M0 1${bars}V1z`} />
      <polyline points={curve.join(" ")} />
    </svg>
  );
}

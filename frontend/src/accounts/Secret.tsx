import { Check, Copy } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Modal } from "../ui/forms";
import "./accounts.css";

interface Props {
  title: string;
  secret: string;
  onClose: () => void;
  children: ReactNode;
}

/** A password or a token, on the one occasion when it can be seen. */
export function Secret({ title, secret, onClose, children }: Props) {
  const [copied, setCopied] = useState(false);
  const copy = () => void navigator.clipboard.writeText(secret).then(() => setCopied(true));
  return (
    <Modal title={title} onClose={onClose}>
      <p>{children} It is not shown again.</p>
      <div className="row">
        <code className="secret">{secret}</code>
        {window.isSecureContext && (
          <button onClick={copy}>
            {copied ? <Check /> : <Copy />} {copied ? "Copied" : "Copy"}
          </button>
        )}
      </div>
      <button className="primary" onClick={onClose}>
        Done
      </button>
    </Modal>
  );
}

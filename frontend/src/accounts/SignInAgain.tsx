import { useEffect, useState } from "react";
import { SIGNED_OUT_EVENT } from "../api/client";
import { useUser } from "../api/context";
import { Modal } from "../ui/forms";
import { SignInForm } from "./SignInForm";

/** Asks for the password over the open page when the login lapses, so that nothing on it is lost. */
export function SignInAgain() {
  const { username } = useUser();
  const [lapsed, setLapsed] = useState(false);
  useEffect(() => {
    const open = () => setLapsed(true);
    window.addEventListener(SIGNED_OUT_EVENT, open);
    return () => window.removeEventListener(SIGNED_OUT_EVENT, open);
  }, []);
  if (!lapsed) return null;
  return (
    <Modal title="Sign in again" onClose={() => setLapsed(false)}>
      <p>Your login has expired. Sign in, and carry on where you were.</p>
      <SignInForm username={username} onSignedIn={() => setLapsed(false)} />
      <a href="/sign-in">Sign in as someone else</a>
    </Modal>
  );
}

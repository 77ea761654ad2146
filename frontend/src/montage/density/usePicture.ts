import { useEffect, useState } from "react";

export function usePicture(url: string | undefined): HTMLImageElement | undefined {
  const [picture, setPicture] = useState<HTMLImageElement>();
  useEffect(() => {
    if (!url) return;
    const loading = new Image();
    loading.onload = () => setPicture(loading);
    loading.src = url;
    return () => void (loading.onload = null);
  }, [url]);
  return picture?.src === url ? picture : undefined;
}

/** What one API response is billed for. */
export interface TokenUsage {
  input: number;
  output: number;
  cacheWrite5m: number;
  cacheWrite1h: number;
  cacheRead: number;
  webSearches: number;
  fast: boolean;
  /** Served from the United States only, at a surcharge. */
  usOnly: boolean;
}

/** The size of the prompt, which is how much of the context window the request took. */
export const promptTokens = (usage: TokenUsage): number =>
  usage.input + usage.cacheWrite5m + usage.cacheWrite1h + usage.cacheRead;

export const totalTokens = (usage: TokenUsage): number => promptTokens(usage) + usage.output;
